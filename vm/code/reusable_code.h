#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/os_reservation.h"

namespace hunch::vm {

class CodeViews;
struct Code;

// The part of the code space that holds the code of collectible contexts. Bodies are appended to a block of pages,
// which goes back to the system, and is used again, once all of them are gone. Only `find` is thread-safe.
class ReusableCode {
 public:
  // Takes so many bytes of `views`, from the offset `start`.
  ReusableCode(const CodeViews& views, size_t start, size_t capacity_in_bytes);

  size_t capacity() const { return index_.size() / sizeof(Entry) * granule; }

  // Returns an offset in the views, aligned for any code, or nothing if there is no room. `code`, unless it is null,
  // learns its address before it can be found.
  std::optional<size_t> allocate(size_t size_in_bytes, Code* code);
  void free(size_t offset, size_t size_in_bytes);

  std::vector<const Code*> bodies() const;

  // Takes any offset from `start` on.
  const Code* find(size_t offset) const {
    return offset < top_.load(std::memory_order_acquire) ? entry_at(offset).load(std::memory_order_acquire) : nullptr;
  }

 private:
  using Entry = std::atomic<const Code*>;

  static constexpr size_t granule = 64;

  struct Block {
    size_t size_in_bytes;
    size_t body_count;
  };

  Entry& entry_at(size_t offset) const { return index_.as<Entry>()[(offset - start_) / granule]; }
  bool open_block(size_t least_size_in_bytes);
  void set_index(size_t offset, size_t size_in_bytes, const Code* code);

  const CodeViews& views_;
  const size_t start_;
  os::Reservation index_;                               // The body in each granule.
  std::map<size_t, Block> blocks_;                      // Those in use, by offset.
  std::map<size_t, std::vector<size_t>> spare_blocks_;  // By size.
  size_t cursor_ = 0;
  size_t limit_ = 0;
  std::atomic<size_t> top_;
};

}  // namespace hunch::vm
