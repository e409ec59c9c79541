#pragma once

#include <vector>

#include "gc/annex_table.h"
#include "gc/spaces/card_table.h"
#include "gc/spaces/finalizables.h"
#include "gc/spaces/handle_table.h"
#include "gc/spaces/large_space.h"
#include "gc/spaces/nursery.h"
#include "gc/spaces/old_allocator.h"
#include "gc/spaces/old_space.h"

namespace hunch::gc {

// Everything that a collection works on.
struct Spaces {
  // Reserves addresses for a heap of that size. The old space and the large one lie side by side, so that one test
  // covers both. Throws std::bad_alloc.
  Spaces(size_t limit_in_bytes, unsigned workers, bool poisons);

  // A collection cannot fail, so the tenured spaces always have memory committed for all that is young. Call this
  // before the nursery gives out `young_bytes`, or the large space grows by `large_bytes`. Returns false if the system
  // refuses.
  bool commit_ahead(size_t young_bytes, size_t large_bytes);

  // Lets the other space, or native code, have what each has committed and no longer needs.
  void decommit_spare();

  // Adds the VM's roots and the heap's own to `roots`: strong and pinned handles, and objects waiting to be finalized.
  // Returns the handles of the other kinds. It passes over each handle that `is_wanted` refuses.
  std::vector<Handle*> gather_roots(Mutator& mutator, RootVisitor& roots, const auto& is_wanted) {
    gather_strong_roots(mutator, roots);
    std::vector<Handle*> weak_handles;
    handles.for_each([&](Handle& handle) {
      if (is_wanted(handle)) gather(handle, roots, weak_handles);
    });
    return weak_handles;
  }

  // Likewise, for the handles that refer to young objects.
  std::vector<Handle*> gather_young_roots(Mutator& mutator, RootVisitor& roots);

  // Has `roots` also report the slots through which the heap's own tables and the young objects refer to old ones: all
  // that must follow an old object that moves, but for fields in the tenured spaces.
  void gather_all_but_tenured(Mutator& mutator, RootVisitor& roots, FunctionRef<bool(Address)> is_young_object_live);

  // Sorts `byrefs`, and returns for each the object that it belongs to, or 0.
  std::vector<Address> find_owners(std::vector<RootVisitor::Root>& byrefs);

  bool contains(Address address) const { return tenured.contains(address) || nursery.range().contains(address); }
  size_t tenured_bytes() const { return old.used_bytes() + large.used_bytes() + nursery.settled_bytes(); }

  bool is_swept() const { return old.is_swept() && large.is_swept(); }
  void sweep_a_little();
  void sweep_all();

  void reset_allocators();

  os::Reservation reservation;
  const Range tenured;
  os::Reservation card_memory;
  const CardTable dirty_cards;
  const CardTable changed_cards;
  Nursery nursery;
  OldSpace old;
  std::vector<OldAllocator> allocators;  // By worker.
  LargeSpace large;
  Barrier barrier;
  HandleTable handles;
  AnnexTable annexes;
  Finalizables finalizables;
  bool has_had_young_large = false;  // So that the large space too must be ready for promotion.

 private:
  void gather_strong_roots(Mutator& mutator, RootVisitor& roots);
  static void gather(Handle& handle, RootVisitor& roots, std::vector<Handle*>& weak_handles);
  bool commit_up_to(Address& committed_top, Address needed_top, Range space);
  size_t promotion_bound(size_t more_young_bytes) const;

  Address committed_old_top_;
  Address committed_large_top_;
};

inline constexpr Range everywhere{0, ~Address{0}};

// A visitor for the roots that lie in `range`, or just past its end.
inline RootVisitor make_root_visitor(Range range) { return {range.start + 1, range.size()}; }

}  // namespace hunch::gc
