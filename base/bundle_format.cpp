#include "base/bundle_format.h"

#include <fmt/core.h>

#include <cstring>

#include "base/elf_file.h"
#include "base/inflate.h"
#include "base/result.h"
#include "base/text.h"

namespace hunch {
namespace {

Error damage(std::string_view cause) { return {fmt::format("the single-file app is damaged: {}", cause)}; }

Error truncation(size_t size_in_bytes) {
  return {fmt::format("the single-file app is truncated: it ends at byte {}, before its list of files does",
                      size_in_bytes)};
}

class ManifestReader {
 public:
  ManifestReader(std::span<const uint8_t> file, uint64_t offset) : file_(file), offset_(offset) {}

  template <typename T>
  T number() {
    T value;
    std::memcpy(&value, take(sizeof value), sizeof value);
    return value;
  }

  std::string text() {
    size_t length = number<uint8_t>();
    if (length >= 0x80) length = (length & 0x7F) | size_t{number<uint8_t>()} << 7;
    return {take(length), length};
  }

 private:
  const char* take(size_t count) {
    if (offset_ > file_.size() || count > file_.size() - offset_) throw truncation(file_.size());
    offset_ += count;
    return reinterpret_cast<const char*>(file_.data()) + offset_ - count;
  }

  std::span<const uint8_t> file_;
  uint64_t offset_;
};

// Files are extracted by these names.
bool leads_downwards(std::string_view path) {
  if (path.empty() || path.ends_with('/') || path.find('\0') != std::string_view::npos) return false;
  while (!path.empty()) {
    const std::string_view step = take_until(path, '/');
    if (step.empty() || step == "." || step == "..") return false;
  }
  return true;
}

BundleEntry read_entry(ManifestReader& reader, uint32_t version, uint64_t end_of_files) {
  BundleEntry entry;
  entry.offset = reader.number<uint64_t>();
  entry.size_in_bytes = reader.number<uint64_t>();
  if (version >= 6) entry.compressed_size_in_bytes = reader.number<uint64_t>();
  entry.kind = reader.number<BundleEntry::Kind>();
  entry.name = reader.text();
  if (!leads_downwards(entry.name)) throw damage("it lists a file whose name is not a path within it");
  if (entry.offset > end_of_files || entry.stored_size_in_bytes() > end_of_files - entry.offset)
    throw damage(fmt::format("{} lies outside it", entry.name));
  if (entry.size_in_bytes > entry.stored_size_in_bytes() * best_ratio_of_deflate)
    throw damage(fmt::format("{} has an impossible size", entry.name));
  return entry;
}

}  // namespace

std::optional<size_t> find_bundle_mark(std::span<const uint8_t> file) {
  static constexpr BundleMark mark;
  for (const Elf64_Phdr& segment : segments_of(file)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    if (segment.p_offset > file.size() || segment.p_filesz > file.size() - segment.p_offset)
      throw Error{fmt::format("the executable is truncated: it ends at byte {}, within its own code", file.size())};
    const auto* found = static_cast<const uint8_t*>(
        memmem(file.data() + segment.p_offset, segment.p_filesz, mark.signature.data(), mark.signature.size()));
    if (found != nullptr) return found - file.data() - offsetof(BundleMark, signature);
  }
  return std::nullopt;
}

std::optional<BundleManifest> read_bundle_manifest(std::span<const uint8_t> file) {
  const std::optional<size_t> mark = find_bundle_mark(file);
  if (!mark) return std::nullopt;
  const auto start = ManifestReader(file, *mark).number<uint64_t>();
  if (start == 0) throw Error{"this is only an app's launcher, and not a single-file app: name the .dll beside it"};

  ManifestReader reader(file, start);
  const auto version = reader.number<uint32_t>();
  const auto minor_version = reader.number<uint32_t>();
  if (version == 0 || version > BundleManifest::newest_version) {
    throw Error{fmt::format("the single-file app is damaged or too new: its format is {}.{}, and Hunch reads up to {}",
                            version, minor_version, BundleManifest::newest_version)};
  }
  const auto count = reader.number<uint32_t>();
  BundleManifest manifest{.id = reader.text(), .flags = BundleManifest::extracts_all};
  if (!leads_downwards(manifest.id) || manifest.id.find('/') != std::string::npos) throw damage("its ID is no name");
  if (version >= 2) {
    reader.number<std::array<uint64_t, 4>>();  // The entries say this too.
    manifest.flags = reader.number<uint64_t>();
  }
  for (uint32_t i = 0; i < count; i++) manifest.entries.push_back(read_entry(reader, version, start));
  return manifest;
}

}  // namespace hunch
