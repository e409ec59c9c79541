#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <span>
#include <string>

namespace hunch {

// Which file something is, and when it last changed. No call sets that time back, as one can the time of modification.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size_in_bytes = 0;
  int64_t changed_in_nanoseconds = 0;

  bool operator==(const FileStamp&) const = default;
};

FileStamp stamp_of(const struct stat& status);

// A private, read-only view of a whole file.
class MappedFile {
 public:
  // Throws a std::system_error.
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const uint8_t> contents() const { return contents_; }

  // As it was when the file was mapped. Zeros if nothing is mapped, as for an empty file.
  const FileStamp& stamp() const { return stamp_; }

 private:
  int map(int descriptor);

  std::span<const uint8_t> contents_;
  FileStamp stamp_;
};

}  // namespace hunch
