#include "pack/single_file.h"

#include <fmt/core.h>

#include "base/bundle_format.h"
#include "base/result.h"
#include "vm/loader/intern_table.h"
#include "vm/metadata/byte_writer.h"

namespace hunch::pack {
namespace {

namespace fs = std::filesystem;
using Kind = BundleEntry::Kind;

// As much as an assembly's data may ask for.
constexpr size_t alignment_of_files = 64;

Kind kind_of(const fs::path& name) {
  if (name.extension() == ".dll" || name.extension() == ".exe") return Kind::Assembly;
  if (name.extension() == ".pdb") return Kind::Symbols;
  if (name.native().ends_with(".runtimeconfig.json")) return Kind::Config;
  return is_native_library(name) ? Kind::NativeLibrary : Kind::Other;
}

void write_text(vm::ByteWriter& file, std::string_view text) {
  if (text.size() >= 0x80) file.write<uint8_t>(text.size() | 0x80);
  file.write<uint8_t>(text.size() >= 0x80 ? text.size() >> 7 : text.size());
  file.append(vm::as_bytes(text));
}

void write_manifest(vm::ByteWriter& file, const BundleManifest& manifest) {
  const auto config = std::ranges::find(manifest.entries, Kind::Config, &BundleEntry::kind);
  file.write(
      std::array<uint32_t, 3>{BundleManifest::newest_version, 0, static_cast<uint32_t>(manifest.entries.size())});
  write_text(file, manifest.id);
  file.write(std::array<uint64_t, 5>{0, 0, config->offset, config->size_in_bytes, manifest.flags});
  for (const BundleEntry& entry : manifest.entries) {
    file.write(std::array{entry.offset, entry.size_in_bytes, entry.compressed_size_in_bytes});
    file.write(entry.kind);
    write_text(file, entry.name);
  }
}

}  // namespace

std::vector<uint8_t> bundle_folder(const Folder& folder, const fs::path& launcher) {
  vm::ByteWriter file;
  file.append(Folder::bytes_of(folder.files().at(launcher)));
  const std::optional<size_t> mark = find_bundle_mark(file.bytes());
  if (!mark) throw Error{"the launcher of single files is damaged"};

  BundleManifest manifest{.flags = BundleManifest::extracts_nothing};
  for (const auto& [name, contents] : folder.files()) {
    if (name == launcher) continue;
    const std::vector<uint8_t> bytes = Folder::bytes_of(contents);
    if (file.bytes().size() + bytes.size() > INT32_MAX) throw Error{"a single file can hold no more than 2 GB"};
    file.pad_to(alignment_of_files);
    manifest.entries.push_back({name, kind_of(name), file.size(), bytes.size()});
    file.append(bytes);
  }
  manifest.id = fmt::format("{:016x}", vm::hash_name(vm::as_text(file.bytes())));
  file.overwrite(*mark + offsetof(BundleMark, manifest_offset), uint64_t{file.size()});
  write_manifest(file, manifest);
  return file.take();
}

}  // namespace hunch::pack
