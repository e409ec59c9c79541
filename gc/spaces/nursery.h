#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "gc/spaces/lane.h"
#include "gc/spaces/pages.h"

namespace hunch::gc {

// The young generation: a fixed range cut into blocks, each holding objects of one age.
//
// Memory is handed out in pieces, and a piece holds objects back to back, so the list of pieces is all that is needed
// to find an object from an address inside it. A collection empties every block but those with pinned objects; the
// room around these is handed out again like any other. Blocks are reused lowest first, which keeps them in cache.
//
// Each pinned object costs every minor collection some time. So once there are many, a block that is full of them
// "settles": it is left to major collections, as if it were old. The barrier ignores stores into the nursery, so only
// objects without references can settle.
//
// Only `take_from_lane` is thread-safe.
class Nursery {
 public:
  static constexpr unsigned block_shift = 17;
  static constexpr size_t block_size = size_t{1} << block_shift;

  enum class Age : uint8_t {
    Free,
    Fresh,    // Allocated since the last collection.
    Aged,     // Has survived one.
    Arrived,  // Was copied here by the collection in progress.
    Settled,
  };

  // With `poisons`, vacated memory is overwritten and left unused for a while.
  Nursery(size_t reserved_bytes, bool poisons);

  Range range() const { return range_of(memory_); }
  const Age* ages() const { return ages_.as<Age>(); }
  Age age_of(Address address) const { return ages()[block_of(address)]; }
  bool is_settled(Address address) const { return range().contains(address) && age_of(address) == Age::Settled; }
  bool is_young(Address address) const { return range().contains(address) && age_of(address) != Age::Settled; }
  size_t fresh_bytes() const { return promised_bytes_ - lane_.room(); }
  size_t promised_bytes() const { return promised_bytes_; }  // Counting what is left in the lane.
  size_t surviving_bytes() const { return surviving_bytes_; }
  size_t pinned_bytes() const { return pinned_bytes_; }
  size_t settled_bytes() const { return settled_.size() * block_size; }
  size_t touched_bytes() const { return touched_blocks_ * block_size; }

  // Both return `minimum` to `preferred` bytes, which are not zeroed, or nothing.
  Range take_from_lane(size_t minimum, size_t preferred) { return lane_.take(minimum, preferred); }
  Range take(size_t minimum, size_t preferred);

  // Whether `take` would use the room around pinned objects for so many bytes.
  bool has_gap_for(size_t size_in_bytes) const { return find_gaps(size_in_bytes) < gaps_.size(); }

  // The lane gets about so many bytes, if they lie together. It is closed.
  void open_lane(size_t size_in_bytes);
  void close_lane();

  // Of what was taken, these hold objects.
  void add_pieces(std::span<const Range> pieces) { pieces_.insert(pieces_.end(), pieces.begin(), pieces.end()); }

  // The functions below need the lane closed, and every piece added.

  // For each of `byrefs`, which ascend, the object that it belongs to, or 0.
  std::vector<Address> find_owners(std::span<const RootVisitor::Root> byrefs);
  void for_each_object(FunctionRef<void(Address)> visit) const;  // But the settled ones.
  void for_each_settled_object(FunctionRef<void(Address)> visit) const;

  // Has the collection in progress take the aged objects for its own survivors, and calls `visit` with each.
  void spare_aged(FunctionRef<void(Address)> visit);
  size_t aged_block_bytes() const;

  // A collection copies survivors into blocks that it takes one at a time. Empty if none is left.
  Range take_survivor_block();
  void keep_survivors(Range survivors);

  // Frees all but the survivors and the `pinned` objects, which ascend.
  void finish_collection(std::span<const Address> pinned, bool may_settle);

  // After a trace.
  void sweep_settled(FunctionRef<bool(Address)> is_live);

  // Makes the settled objects young again. The caller sees that all which refers to them is remembered.
  void unsettle();

  // The free blocks that are resident, past the first `size_in_bytes` of the nursery.
  Range spare_beyond(size_t size_in_bytes) const;

  // Gives the system back the end of that, if it is still free.
  void release(Range spare);

 private:
  size_t block_of(Address address) const { return (address - range().start) >> block_shift; }
  size_t first_free_block();
  Range take_blocks(size_t count, Age age);
  void add_hole(Range hole);
  Range take_hole(size_t minimum);
  void add_gap(Range gap);
  size_t find_gaps(size_t minimum) const;
  Range take_gap(size_t minimum);
  std::vector<Address> settle(std::span<const Address> pinned);
  Address find_settled(Address byte) const;
  void poison_around(std::span<const Address> pinned);
  void reuse_blocks_around(std::span<const Address> pinned);

  os::Reservation memory_;
  os::Reservation ages_;
  Lane lane_;
  std::vector<Range> pieces_;
  std::vector<Range> survivors_;
  std::map<size_t, std::vector<Address>> settled_;  // By block, ascending.
  std::vector<Range> holes_;                        // Unused room in fresh blocks.
  // The room around pinned objects, by the logarithm of its size. It is used first, so that the next pins land there.
  std::array<std::vector<Range>, block_shift + 1> gaps_;
  size_t gap_count_ = 0;
  size_t next_block_ = 0;
  size_t touched_blocks_ = 0;
  size_t promised_bytes_ = 0;
  size_t pinned_bytes_ = 0;
  size_t surviving_bytes_ = 0;
  bool poisons_;
};

}  // namespace hunch::gc
