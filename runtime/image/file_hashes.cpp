#include "runtime/image/file_hashes.h"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "base/bundle.h"
#include "runtime/image/image_file.h"
#include "runtime/image/tuning.h"
#include "vm/metadata/pe_file.h"

namespace hunch::runtime {
namespace {

bool is_trustworthy(const FileStamp& stamp) {
  const std::chrono::nanoseconds changed(stamp.changed_in_nanoseconds);
  const bool is_rounded = changed.count() % 1'000'000 == 0;
  // Reproducible images of file systems have times near zero.
  return stamp.size_in_bytes >= tuning::least_stamped_file_in_bytes && changed > std::chrono::years(30) &&
         std::chrono::system_clock::now().time_since_epoch() - changed >=
             (is_rounded ? tuning::least_rounded_stamp_age : tuning::least_stamp_age);
}

// They hold the compiler's time or its hash, which tells two builds apart even where an image makes up its files'
// times.
uint64_t hash_headers(const vm::PeFile& file) {
  return checksum_of(file.contents().first(std::min<size_t>(file.contents().size(), 512)));
}

constexpr size_t piece_size = 64 << 10;

// Of the file that was mapped, or of the bundle that holds it.
const FileStamp& stamp_on_disk(const vm::PeFile& file) {
  const BundledFile* bundled = find_bundled(file.path());
  return bundled != nullptr ? bundled->bundle().stamp() : file.mapping()->stamp();
}

uint64_t hash_in_memory(vm::Bytes contents) {
  uint64_t hash = 0;
  for (size_t offset = 0; offset < contents.size(); offset += piece_size)
    hash = mix_hash(hash, checksum_of(contents.subspan(offset, std::min(contents.size() - offset, piece_size))));
  return hash;
}

// It is read, since the pages of its mapping would count as resident, and the program may have written to some.
std::optional<uint64_t> read_and_hash(const vm::PeFile& file) {
  // What was decompressed is resident already, and exists nowhere else.
  if (const BundledFile* bundled = find_bundled(file.path()); bundled != nullptr && bundled->entry().is_compressed())
    return hash_in_memory(file.contents());
  const auto piece = std::make_unique_for_overwrite<uint8_t[]>(piece_size);
  const Descriptor descriptor = Descriptor::open_to_read(file.path());
  const size_t size = file.contents().size();
  uint64_t hash = 0;
  for (size_t offset = 0; offset < size; offset += piece_size) {
    const std::span bytes(piece.get(), std::min(size - offset, piece_size));
    if (!descriptor.read(offset, bytes)) return std::nullopt;
    hash = mix_hash(hash, checksum_of(bytes));
  }
  const std::optional<struct stat> status = descriptor.status();
  return status && stamp_of(*status) == stamp_on_disk(file) ? std::optional(hash) : std::nullopt;
}

}  // namespace

void FileHashes::learn(std::span<const KnownFile> files) {
  const std::lock_guard lock(mutex_);
  learnt_.insert(learnt_.end(), files.begin(), files.end());
}

std::optional<uint64_t> FileHashes::recall(const vm::PeFile& file) {
  const std::lock_guard lock(mutex_);
  if (const auto known = hashed_.find(&file); known != hashed_.end()) return known->second.hash;
  const auto known = std::ranges::find(learnt_, file.mapping()->stamp(), &KnownFile::stamp);
  if (known == learnt_.end() || known->hash_of_headers != hash_headers(file)) return std::nullopt;
  hashed_[&file] = {known->hash, true};
  return known->hash;
}

std::optional<uint64_t> FileHashes::hash_of(const vm::PeFile& file) {
  if (file.mapping() == nullptr) return std::nullopt;
  if (const std::optional<uint64_t> known = recall(file)) return known;
  const bool is_stamped = is_trustworthy(file.mapping()->stamp());
  const std::optional<uint64_t> hash = read_and_hash(file);
  if (!hash) return std::nullopt;
  const std::lock_guard lock(mutex_);
  hashed_[&file] = {*hash, is_stamped};
  has_new_stamps_ |= is_stamped;
  return hash;
}

std::vector<KnownFile> FileHashes::stamped() {
  const std::lock_guard lock(mutex_);
  has_new_stamps_ = false;
  std::vector<KnownFile> files;
  for (const auto& [file, hashed] : hashed_) {
    if (hashed.is_stamped) files.push_back({file->mapping()->stamp(), hash_headers(*file), hashed.hash});
  }
  return files;
}

bool FileHashes::has_new_stamps() {
  const std::lock_guard lock(mutex_);
  return has_new_stamps_;
}

bool is_changed_in_place(const vm::PeFile& file) {
  const BundledFile* bundled = find_bundled(file.path());
  struct stat status{};
  if (stat((bundled != nullptr ? bundled->bundle().path() : file.path()).c_str(), &status) != 0) return false;
  const FileStamp now = stamp_of(status);
  const FileStamp& then = stamp_on_disk(file);
  return now.device == then.device && now.inode == then.inode && now != then;
}

}  // namespace hunch::runtime
