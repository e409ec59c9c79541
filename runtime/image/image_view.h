#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "runtime/image/image_format.h"

namespace hunch::runtime {

// The bytes of an image that is read. None is handed out before its block has passed its checksum, so offsets need no
// checks of their own. Reading throws a BadImageFormat failure if a block is damaged. Any thread may call.
class ImageView {
 public:
  // Throws an Error whose reason is the cause alone.
  ImageView(std::unique_ptr<MappedFile> file, bool is_contained);

  const ImageTables& tables() const { return trailer_->tables; }
  size_t size_in_bytes() const { return contents_.size(); }
  bool contains(const uint8_t* address) const;
  bool is_damaged() const { return is_damaged_; }

  template <typename T>
  std::span<const T> operator[](FileSpan<T> place) {
    if (place.count != 0) check(place.offset, place.count * sizeof(T));
    return {reinterpret_cast<const T*>(contents_.data() + place.offset), place.count};
  }

  template <typename T>
  const T& at(uint32_t offset) {
    return (*this)[FileSpan<T>{offset, 1}][0];
  }

  // Checks no more of a large table than it must.
  template <typename T>
  const T& item(FileSpan<T> table, uint32_t index) {
    return at<T>(table.offset + index * sizeof(T));
  }

  void check_all() { check(0, trailer_->block_checksums.offset); }

 private:
  void check(size_t offset, size_t size_in_bytes) {
    const size_t last = (offset + size_in_bytes - 1) / image_block_in_bytes;
    for (size_t block = offset / image_block_in_bytes; block <= last; block++) {
      if (!is_checked_[block].load(std::memory_order_relaxed)) check_block(block);
    }
  }
  void check_block(size_t block);

  const std::unique_ptr<MappedFile> file_;
  const std::span<const uint8_t> contents_;
  const ImageTrailer* trailer_;
  std::vector<std::atomic<bool>> is_checked_;
  std::atomic<size_t> checked_count_ = 0;
  std::atomic<bool> is_damaged_ = false;
};

}  // namespace hunch::runtime
