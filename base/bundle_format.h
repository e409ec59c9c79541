#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

// A bundle is the executable that `dotnet publish -p:PublishSingleFile=true` or `hunch-pack --single-file` writes: a
// launcher, then the app's files, then a manifest of them. A mark in the launcher's data says where the manifest is.
//
//   Manifest  u32 major version, u32 minor version, u32 count of entries, text id,
//             from version 2: the offset and size of deps.json and of runtimeconfig.json, and the flags, each a u64,
//             and then the entries.
//   Entry     u64 offset, u64 size, from version 6: u64 compressed size, and then u8 kind, text name.
//   Text      Its length, in groups of seven bits with the lowest first, and then UTF-8.
namespace hunch {

struct BundleMark {
  uint64_t manifest_offset = 0;  // 0 in a launcher that has no files yet.
  // SHA-256 of ".net core bundle\n".
  std::array<uint8_t, 32> signature = {0x8b, 0x12, 0x02, 0xb9, 0x6a, 0x61, 0x20, 0x38, 0x72, 0x7b, 0x93,
                                       0x02, 0x14, 0xd7, 0xa0, 0x32, 0x13, 0xf5, 0xb9, 0xe6, 0xef, 0xae,
                                       0x33, 0x18, 0xee, 0x3b, 0x2d, 0xce, 0x24, 0xb3, 0x6a, 0xae};
};

struct BundleEntry {
  enum class Kind : uint8_t { Other, Assembly, NativeLibrary, Dependencies, Config, Symbols };

  std::string name;  // A relative path that leads only downwards.
  Kind kind = Kind::Other;
  uint64_t offset = 0;
  uint64_t size_in_bytes = 0;
  uint64_t compressed_size_in_bytes = 0;  // 0 if it is stored as it is.

  bool is_compressed() const { return compressed_size_in_bytes != 0; }
  uint64_t stored_size_in_bytes() const { return is_compressed() ? compressed_size_in_bytes : size_in_bytes; }
};

struct BundleManifest {
  static constexpr uint32_t newest_version = 6;

  static constexpr uint64_t extracts_all = 1;  // IncludeAllContentForSelfExtract.
  // hunch-pack's own. LZ4 takes the place of deflate, which would more than double the time of a small app.
  static constexpr uint64_t extracts_nothing = uint64_t{1} << 32;
  static constexpr uint64_t uses_lz4 = uint64_t{1} << 33;

  std::string id;  // Fit to be a folder's name.
  uint64_t flags = 0;
  std::vector<BundleEntry> entries;
};

// Both throw an Error whose reason is the cause alone.

// Where the mark is. Nothing if the file is not such a launcher.
std::optional<size_t> find_bundle_mark(std::span<const uint8_t> file);

// Nothing if the file has no mark. Every entry lies within the file.
std::optional<BundleManifest> read_bundle_manifest(std::span<const uint8_t> file);

}  // namespace hunch
