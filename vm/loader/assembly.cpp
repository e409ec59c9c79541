#include "vm/loader/assembly.h"

#include <fmt/core.h>

#include "vm/metadata/file_metadata.h"
#include "vm/metadata/metadata_builder.h"

namespace hunch::vm {
namespace {

constexpr Token assembly_row = make_token(Table::Assembly, 1);

}  // namespace

AssemblyName AssemblyName::read(const Metadata& metadata, Token row) {
  const bool is_definition = table_of(row) == Table::Assembly;
  const auto get = [&](auto in_definition, auto in_reference) {
    return metadata.get(is_definition ? in_definition : in_reference, row);
  };
  AssemblyName name{
      .name = get(column::assembly_name, column::assembly_ref_name),
      .version = {static_cast<uint16_t>(get(column::assembly_major, column::assembly_ref_major)),
                  static_cast<uint16_t>(get(column::assembly_minor, column::assembly_ref_minor)),
                  static_cast<uint16_t>(get(column::assembly_build, column::assembly_ref_build)),
                  static_cast<uint16_t>(get(column::assembly_revision, column::assembly_ref_revision))},
      .culture = get(column::assembly_culture, column::assembly_ref_culture),
      .public_key = get(column::assembly_public_key, column::assembly_ref_public_key),
      .flags = get(column::assembly_flags, column::assembly_ref_flags),
  };
  if (is_definition && !name.public_key.empty()) name.flags |= has_full_key;
  return name;
}

AssemblyName::Processor AssemblyName::processor() const {
  constexpr uint32_t portable = 0x10;
  constexpr uint32_t x86 = 0x20;
  constexpr uint32_t x64 = 0x40;
  if ((flags & portable) != 0) return Processor::Portable;
  if ((flags & (x86 | x64)) == x86) return Processor::X86;
  return (flags & (x86 | x64)) == x64 ? Processor::X64 : Processor::Unspecified;
}

std::string_view AssemblyName::processor_text() const {
  switch (processor()) {
    case Processor::Portable: return ", processorArchitecture=MSIL";
    case Processor::X86: return ", processorArchitecture=x86";
    case Processor::X64: return ", processorArchitecture=AMD64";
    default: return {};
  }
}

bool AssemblyName::is_for_windows_runtime() const {
  constexpr uint32_t content_type_mask = 0xE00;
  constexpr uint32_t windows_runtime = 0x200;
  return (flags & content_type_mask) == windows_runtime;
}

std::optional<AssemblyName> AssemblyName::read(const PeFile& file) {
  const FileMetadata metadata(file);
  return metadata.is_valid(assembly_row) ? std::optional(read(metadata, assembly_row)) : std::nullopt;
}

std::string AssemblyName::full_name() const {
  std::string text(name);
  for (size_t i = 0; i < version.size() && version[0] != unspecified; ++i) {
    text += fmt::format("{}{}", i == 0 ? ", Version=" : ".", version[i]);
  }
  text += fmt::format(", Culture={}", culture.empty() ? "neutral" : culture);
  if (public_key.empty() || (flags & has_full_key) == 0) {
    text += public_key.empty() ? ", PublicKeyToken=null" : ", PublicKeyToken=";
    for (const uint8_t byte : public_key) text += fmt::format("{:02x}", byte);
  }
  text += processor_text();
  if (is_for_windows_runtime()) text += ", ContentType=WindowsRuntime";
  return text;
}

Assembly::Assembly(LoadContext& context, std::shared_ptr<const PeFile> file)
    : module_(*this, context, std::move(file)) {
  if (!module_.metadata().is_valid(assembly_row)) fail_bad_image("the file is a module with no assembly manifest");
  identity_ = AssemblyName::read(module_.metadata(), assembly_row);
}

Assembly::Assembly(LoadContext& context, std::unique_ptr<MetadataBuilder> builder)
    : module_(*this, context, std::move(builder)), identity_(AssemblyName::read(module_.metadata(), assembly_row)) {}

Method* Assembly::entry_point() {
  const Token token = module_.file().entry_point();
  return row_of(token) == 0 ? nullptr : module_.resolve_method(token);
}

bool Assembly::has_attribute(std::string_view namespace_name, std::string_view name) const {
  return module_.metadata().find_attribute(assembly_row, {namespace_name, name}).has_value();
}

}  // namespace hunch::vm
