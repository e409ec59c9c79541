#include "pack/single_file.h"

#include <fmt/core.h>
#include <lz4hc.h>

#include "base/bundle_format.h"
#include "base/files.h"
#include "base/result.h"
#include "pack/compressed_runtime.h"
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

std::vector<uint8_t> compress(vm::Bytes bytes) {
  const auto size = static_cast<int>(bytes.size());
  std::vector<uint8_t> block(LZ4_compressBound(size));
  block.resize(LZ4_compress_HC(vm::as_text(bytes).data(), reinterpret_cast<char*>(block.data()), size,
                               static_cast<int>(block.size()), LZ4HC_CLEVEL_DEFAULT));
  if (block.empty()) throw std::bad_alloc();
  return block;
}

// Returns where its mark is.
size_t write_runtime(vm::ByteWriter& file, const PackOptions& options) {
  const fs::path home = options.runtime_directory;
  const fs::path launcher = home / (options.compresses ? "compressed-launcher" : "single-file-launcher");
  file.append(read_file(launcher));
  const std::optional<size_t> mark = find_bundle_mark(file.bytes());
  if (!mark) throw Error{fmt::format("{} is damaged", launcher.native())};
  if (!options.compresses) return *mark;

  const std::vector<uint8_t> library = read_file(home / "compressed-runtime");
  file.overwrite(*mark, CompressedRuntime{.offset = file.size(), .size_in_bytes = library.size()});
  for (size_t offset = 0; offset < library.size(); offset += CompressedRuntime::piece_in_bytes) {
    const size_t size = std::min(library.size() - offset, CompressedRuntime::piece_in_bytes);
    const std::vector<uint8_t> block = compress({&library[offset], size});
    file.write(static_cast<uint32_t>(block.size()));
    file.append(block);
  }
  return *mark;
}

BundleEntry write_entry(vm::ByteWriter& file, const fs::path& name, vm::Bytes bytes, const PackOptions& options) {
  if (file.bytes().size() + bytes.size() > LZ4_MAX_INPUT_SIZE) throw Error{"a single file can hold no more than 2 GB"};
  file.pad_to(alignment_of_files);
  BundleEntry entry{name, kind_of(name), file.size(), bytes.size()};
  // A run touches most of a trimmed assembly, so unpacking it costs little more than mapping it.
  const bool compresses = options.compresses || (options.trims && entry.kind == Kind::Assembly);
  const std::vector<uint8_t> block = compresses && !bytes.empty() ? compress(bytes) : std::vector<uint8_t>();
  if (block.size() < bytes.size()) entry.compressed_size_in_bytes = block.size();
  file.append(entry.is_compressed() ? block : bytes);
  return entry;
}

}  // namespace

SingleFile make_single_file(const Folder& folder, const fs::path& program, const PackOptions& options) {
  vm::ByteWriter file;
  const size_t mark = write_runtime(file, options);
  Folder::Sizes sizes{{"the runtime", file.size()}};
  BundleManifest manifest{.flags = BundleManifest::extracts_nothing | BundleManifest::uses_lz4};
  for (const auto& [name, contents] : folder.files()) {
    if (name == program) continue;
    manifest.entries.push_back(write_entry(file, name, Folder::bytes_of(contents), options));
    sizes[name] = manifest.entries.back().stored_size_in_bytes();
  }
  manifest.id = fmt::format("{:016x}", vm::hash_name(vm::as_text(file.bytes())));
  file.overwrite(mark + offsetof(BundleMark, manifest_offset), uint64_t{file.size()});
  write_manifest(file, manifest);
  return {file.take(), std::move(sizes)};
}

}  // namespace hunch::pack
