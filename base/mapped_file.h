#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace hunch {

// A private, read-only view of a whole file.
class MappedFile {
 public:
  // Throws a std::system_error.
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const uint8_t> contents() const { return contents_; }

 private:
  std::span<const uint8_t> contents_;
};

}  // namespace hunch
