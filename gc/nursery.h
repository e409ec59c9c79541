#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "gc/pages.h"

namespace hunch::gc {

// The young generation: a fixed range cut into blocks, each holding objects of one age.
//
// Memory is handed out in pieces, and a piece holds objects back to back, so the list of pieces is all that is needed
// to find an object from an address inside it. A collection empties every block but those with pinned objects; the
// room around these is handed out again like any other. Blocks are reused lowest first, which keeps them in cache.
//
// Not thread-safe.
class Nursery {
 public:
  static constexpr unsigned block_shift = 17;
  static constexpr size_t block_size = size_t{1} << block_shift;

  enum class Age : uint8_t {
    Free,
    Fresh,    // Allocated since the last collection.
    Aged,     // Has survived one.
    Arrived,  // Was copied here by the collection in progress.
  };

  // With `poisons`, vacated memory is overwritten and left unused for a while.
  Nursery(size_t reserved_bytes, bool poisons);

  Range range() const { return range_of(memory_); }
  const Age* ages() const { return ages_.as<Age>(); }
  Age age_of(Address address) const { return ages()[block_of(address)]; }
  size_t fresh_bytes() const { return fresh_bytes_; }
  size_t surviving_bytes() const { return surviving_bytes_; }

  // Opens a piece of `minimum` to `preferred` bytes, which are not zeroed, and returns its name. The piece is empty
  // if the nursery is full.
  size_t open_piece(size_t minimum, size_t preferred);
  Range piece(size_t name) const { return pieces_[name]; }

  // The piece's objects stop at `end`.
  void close_piece(size_t name, Address end);

  // The functions below need every piece closed.

  // For each of `byrefs`, which ascend, the object that it belongs to, or 0.
  std::vector<Address> find_owners(std::span<const RootVisitor::Root> byrefs);
  void for_each_object(FunctionRef<void(Address)> visit) const;

  // A collection copies survivors into blocks that it takes one at a time. Empty if none is left.
  Range take_survivor_block();
  void keep_survivors(Range survivors);

  // Frees all but the survivors and the `pinned` objects, which ascend.
  void finish_collection(std::span<const Address> pinned);

  // Gives the system back the free blocks past the first `size_in_bytes` of the nursery.
  void release_beyond(size_t size_in_bytes);

 private:
  size_t block_of(Address address) const { return (address - range().start) >> block_shift; }
  Range take_blocks(size_t count, Age age);
  void add_hole(Range hole);
  Range take_hole(size_t minimum);
  void add_gap(Range gap);
  Range take_gap(size_t minimum);
  void poison_around(std::span<const Address> pinned);
  void reuse_blocks_around(std::span<const Address> pinned);

  os::Reservation memory_;
  os::Reservation ages_;
  std::vector<Range> pieces_;
  std::vector<Range> survivors_;
  std::vector<Range> holes_;  // Unused room in fresh blocks.
  // The room around pinned objects, by the logarithm of its size. It is used first, so that the next pins land there.
  std::array<std::vector<Range>, block_shift + 1> gaps_;
  size_t gap_count_ = 0;
  size_t next_block_ = 0;
  size_t touched_blocks_ = 0;
  size_t fresh_bytes_ = 0;
  size_t surviving_bytes_ = 0;
  bool poisons_;
};

}  // namespace hunch::gc
