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
  // The old space and the large one each get `reserved_bytes`, side by side, so that one test covers both.
  Spaces(size_t reserved_bytes, bool poisons);

  // Adds the VM's roots and the heap's own to `roots`: strong and pinned handles, and objects waiting to be finalized.
  // Returns the handles of the other kinds that refer into `collected`, or anywhere if `roots` traces annexes.
  std::vector<Handle*> gather_roots(Mutator& mutator, Range collected, RootVisitor& roots);

  size_t tenured_bytes() const { return old.used_bytes() + large.used_bytes(); }

  Reservation tenured;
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
};

// A visitor for the roots that lie in `range`, or just past its end.
inline RootVisitor make_root_visitor(Range range) { return {range.start + 1, range.size()}; }

}  // namespace hunch::gc
