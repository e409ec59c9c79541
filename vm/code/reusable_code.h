#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <vector>

namespace hunch::vm {

struct Code;

// The part of the code space that holds the code of collectible contexts. Bodies are appended to a block of pages,
// which goes back to the system, and is used again, once all of them are gone. Only `find` is thread-safe.
class ReusableCode {
 public:
  static constexpr size_t capacity = size_t{1} << 30;

  ReusableCode(uint8_t* writable, uint8_t* executable);
  ReusableCode(const ReusableCode&) = delete;
  ReusableCode& operator=(const ReusableCode&) = delete;
  ~ReusableCode();

  // Returns an offset, aligned for any code, or `capacity` if there is no room. `code`, unless it is null,
  // learns its address before it can be found.
  size_t allocate(size_t size_in_bytes, Code* code);
  void free(size_t offset, size_t size_in_bytes);

  const Code* find(size_t offset) const { return index_[offset / granule].load(std::memory_order_acquire); }

 private:
  static constexpr size_t granule = 64;
  static constexpr size_t index_size = capacity / granule * sizeof(const Code*);

  struct Block {
    size_t size_in_bytes;
    size_t body_count;
  };

  bool open_block(size_t least_size_in_bytes);
  void set_index(size_t offset, size_t size_in_bytes, const Code* code);

  uint8_t* writable_;
  uint8_t* executable_;
  std::atomic<const Code*>* index_;                     // The body in each granule.
  std::map<size_t, Block> blocks_;                      // Those in use, by offset.
  std::map<size_t, std::vector<size_t>> spare_blocks_;  // By size.
  size_t cursor_ = 0;
  size_t limit_ = 0;
  size_t top_ = 0;
};

}  // namespace hunch::vm
