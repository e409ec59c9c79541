#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/os_reservation.h"
#include "runtime/cache_folder/descriptor.h"
#include "runtime/image/image_format.h"

namespace hunch::runtime {

uint64_t checksum_of(std::span<const uint8_t> bytes);
uint64_t checksum_of(const ImageHeader& header, std::span<const uint64_t> blocks, const ImageTrailer& trailer);

// An image that is read. It is not mapped, since the kernel would make whole megabytes resident for one record, and
// would raise a signal for a file that shrinks. Nothing is handed out before it has passed its checksum, so offsets
// need no checks of their own. Reading throws a BadImageFormat failure if it meets damage. Any thread may call.
class ImageFile {
 public:
  // Throws an Error whose reason is the cause alone.
  ImageFile(Descriptor file, bool is_contained);

  const ImageTables& tables() const { return trailer_.tables; }
  bool is_damaged() const { return is_damaged_; }

  // These four are about the tables, whose bytes stay where they are.
  template <typename T>
  std::span<const T> operator[](FileSpan<T> place) {
    if (place.count != 0) fetch(place.offset, place.count * sizeof(T));
    return {reinterpret_cast<const T*>(memory_.start() + place.offset), place.count};
  }
  template <typename T>
  const T& at(uint32_t offset) {
    return (*this)[FileSpan<T>{offset, 1}][0];
  }
  template <typename T>
  const T& item(FileSpan<T> table, uint32_t index) {
    return at<T>(table.offset + index * sizeof(T));
  }
  bool contains(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - memory_.start() < memory_.size();
  }

  void check_all();

 private:
  friend class ImageRecord;

  void fetch(size_t offset, size_t size_in_bytes) {
    const size_t last = (offset + size_in_bytes - 1) / table_block_in_bytes;
    for (size_t block = offset / table_block_in_bytes; block <= last; block++) {
      if (!is_fetched_[block].load(std::memory_order_acquire)) fetch_block(block);
    }
  }
  void read_block(size_t block, uint8_t* place);
  void fetch_block(size_t block);
  void require(bool is_sound);
  // Of the record at `offset`, which `bytes` start with.
  size_t size_of_record(std::span<const uint8_t> bytes, size_t offset);
  void check_record(std::span<const uint8_t> record);

  const Descriptor file_;
  std::vector<uint64_t> checksums_;
  const ImageTrailer trailer_;
  const os::Reservation memory_;
  std::vector<std::atomic<bool>> is_fetched_;
  std::mutex fetch_mutex_;
  std::atomic<bool> is_damaged_ = false;
};

// A copy of one record.
class ImageRecord {
 public:
  ImageRecord(ImageFile& image, uint32_t offset);
  ImageRecord(const ImageRecord&) = delete;
  ImageRecord& operator=(const ImageRecord&) = delete;

  template <typename T>
  std::span<T> operator[](FileSpan<T> place) const {
    return {reinterpret_cast<T*>(start_ + place.offset), place.count};
  }

  template <typename T>
  const T& at(uint32_t offset = sizeof(RecordHeader)) const {
    return *reinterpret_cast<const T*>(start_ + offset);
  }

 private:
  alignas(RecordHeader) std::array<uint8_t, 1536> usual_;  // Nine in ten fit, and take one system call.
  std::unique_ptr<uint8_t[]> large_;
  uint8_t* start_ = usual_.data();
};

}  // namespace hunch::runtime
