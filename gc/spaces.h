#pragma once

#include <array>
#include <deque>
#include <vector>

#include "gc/annex_table.h"
#include "gc/card_table.h"
#include "gc/handle_table.h"
#include "gc/large_space.h"
#include "gc/nursery.h"
#include "gc/old_space.h"

namespace hunch::gc {

struct Finalizable {
  Address object;
  Finalization finalization;
};

// Everything that a collection works on.
struct Spaces {
  // Reserves addresses for a heap of that size. The old space and the large one lie side by side, so that one test
  // covers both. Throws std::bad_alloc.
  Spaces(size_t limit_in_bytes, bool poisons);

  // A collection cannot fail, so the tenured spaces always have memory committed for all that is young. Call this
  // before the nursery gives out `young_bytes`, or the large space grows by `large_bytes`. Returns false if the system
  // refuses.
  bool commit_ahead(size_t young_bytes, size_t large_bytes);

  // Lets the other space, or native code, have what each has committed and no longer needs.
  void decommit_spare();

  // Adds the VM's roots and the heap's own to `roots`: strong and pinned handles, and objects waiting to be finalized.
  // Returns the handles of the other kinds that refer into `collected`, or anywhere if `roots` traces annexes.
  std::vector<Handle*> gather_roots(Mutator& mutator, Range collected, RootVisitor& roots);

  size_t tenured_bytes() const { return old.used_bytes() + large.used_bytes(); }

  os::Reservation reservation;
  const Range tenured;
  CardTable cards;          // Dirty where a slot may refer to a young object, or has changed during marking.
  CardTable changed_cards;  // Those that the marker has yet to scan again.
  Nursery nursery;
  OldSpace old;
  LargeSpace large;
  Barrier barrier;  // Watches only young objects.
  HandleTable handles;
  AnnexTable annexes;
  std::vector<Finalizable> young_finalizables;
  std::vector<Finalizable> old_finalizables;
  std::array<std::deque<Address>, 2> ready_to_finalize;  // Ordinary objects, then critical ones.

 private:
  bool commit_up_to(Address& committed_top, Address needed_top, Range space);
  size_t promotion_bound(size_t more_young_bytes) const;

  Address committed_old_top_;
  Address committed_large_top_;
  bool has_had_young_large_ = false;
};

// A visitor for the roots that lie in `range`, or just past its end.
inline RootVisitor make_root_visitor(Range range) { return {range.start + 1, range.size()}; }

}  // namespace hunch::gc
