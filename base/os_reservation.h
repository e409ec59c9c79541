#pragma once

#include <cstddef>
#include <cstdint>

namespace hunch::os {

// A range of addresses that nothing else will be given. It starts on a huge page's boundary. Only the parts that have
// been committed may be used, and only they count towards `ulimit -d`, the system's commit limit or a core dump.
class Reservation {
 public:
  // Throws std::bad_alloc.
  explicit Reservation(size_t size_in_bytes);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  uintptr_t start() const { return start_; }
  size_t size() const { return size_; }

  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(start_);
  }

  // Makes the pages that hold these bytes readable and writable. They start as zeros, and cost memory only once they
  // are touched. Returns false if the system refuses, or if the bytes lie beyond the reservation.
  [[nodiscard]] bool commit(size_t offset_in_bytes, size_t size_in_bytes) const;

  // Likewise for so many bytes at the start. It commits ahead, so that most calls only compare.
  [[nodiscard]] bool commit_first(size_t size_in_bytes) { return size_in_bytes <= committed_ || grow(size_in_bytes); }

  // Undoes `commit` for whole pages, which the caller has discarded. Returns false if the system refuses.
  bool decommit(size_t offset_in_bytes, size_t size_in_bytes) const;

 private:
  bool grow(size_t size_in_bytes);

  size_t size_;
  size_t mapped_size_;
  void* mapping_;
  uintptr_t start_;
  size_t committed_ = 0;  // By `commit_first`.
};

}  // namespace hunch::os
