#include "gc/collect_tenured.h"

#include "gc/marker.h"
#include "gc/tuning.h"
#include "gc/weak_references.h"

namespace hunch::gc {
namespace {

using Root = RootVisitor::Root;

class MajorCollection {
 public:
  MajorCollection(Spaces& spaces, Marker& marker)
      : spaces_(spaces), old_(spaces.old), marker_(marker), roots_(make_root_visitor(spaces.tenured)) {
    roots_.traces_annexes = marker.traces_annexes();
  }

  // Returns whether the trace is complete.
  bool mark(Mutator& mutator, size_t effort_in_bytes) {
    weak_handles_ = spaces_.gather_roots(mutator, spaces_.tenured, roots_);
    spaces_.nursery.for_each_object([&](Address object) {
      for_each_slot(object, layout_of(object), [&](Address* slot) { roots_.visit_reference(slot); });
      for_each_annex_slot(object, layout_of(object),
                          [&](const Address* slot) { roots_.visit_address(as_pointer(*slot)); });
    });

    marker_.shade_annex_roots();
    for (const Root& root : roots_.interiors) marker_.shade(owners_.emplace_back(owner_of(root.value)));
    for (const Root& root : roots_.pins) {
      const Address owner = owner_of(root.value);
      if (old_.range().contains(owner)) pinned_.push_back(owner);
      marker_.shade(owner);
    }
    if (!drain(effort_in_bytes)) return false;
    settle_weak_references(*this, weak_handles_, spaces_.old_finalizables, spaces_);
    marker_.set_annexes_reached();
    return true;
  }

  // Whether promotion made poor use of the gaps that the last sweep left, or this one would leave more than it needs.
  bool is_fragmented(bool badly) const {
    const size_t live_bytes = marker_.live_old_bytes();
    return old_.wasted_bytes() > live_bytes / (badly ? 2 : 5) + tuning::tolerated_waste ||
           old_.occupied_bytes() > live_bytes * 2 + tuning::tolerated_waste ||
           old_.used_range().size() > live_bytes * 4 + tuning::tolerated_holes;
  }

  void compact() {
    std::sort(pinned_.begin(), pinned_.end());
    old_.plan_compaction(pinned_);
    update_roots();
    spaces_.large.for_each_object(
        [&](Address object) { for_each_slot(object, layout_of(object), [&](Address* slot) { update(slot); }); });
    spaces_.cards.clean(old_.used_range());
    old_.compact(spaces_.barrier);
  }

  bool is_live(Address object) const { return marker_.is_live(object); }

  void keep(const Address* slot) {
    marker_.shade(*slot);
    drain(Marker::unlimited);
  }

 private:
  Address owner_of(Address byref) const {
    const Address byte = owning_byte(byref);
    return old_.range().contains(byte) ? old_.object_containing(byte) : spaces_.large.object_containing(byte);
  }

  bool drain(size_t effort_in_bytes) {
    shade_new_roots();
    do {
      if (!marker_.drain(effort_in_bytes)) return false;
    } while (shade_new_roots());
    return true;
  }

  // Returns whether there were any. An annex's roots join the others, so that compaction updates them too.
  bool shade_new_roots() {
    for (bool found_any = false;; found_any = true) {
      for (; shaded_roots_ < roots_.references.size(); ++shaded_roots_)
        marker_.shade(roots_.references[shaded_roots_].value);
      for (const Address address : roots_.outside) {
        if (!spaces_.tenured.contains(address)) marker_.shade(address);
      }
      roots_.outside.clear();
      Annex* annex = marker_.take_reached_annex();
      if (annex == nullptr) return found_any;
      annex->visit_roots(roots_);
    }
  }

  void update(Address* slot) const {
    if (old_.range().contains(*slot)) *slot = old_.new_address(*slot);
  }

  // A root may have been reported twice, so it is updated from the value it had then.
  void update_roots() {
    for (std::deque<Address>& queue : spaces_.ready_to_finalize) {
      for (Address& object : queue) update(&object);
    }
    for (const Root& root : roots_.references) *root.slot = old_.new_address(root.value);
    for (size_t i = 0; i < owners_.size(); ++i) {
      const Root& byref = roots_.interiors[i];
      *byref.slot = byref.value + (old_.new_address(owners_[i]) - owners_[i]);
    }
    for (Handle* handle : weak_handles_) {
      update(as_slot(&handle->target));
      update(as_slot(&handle->dependent));
    }
    for (Finalizable& entry : spaces_.old_finalizables) update(&entry.object);
  }

  Spaces& spaces_;
  OldSpace& old_;
  Marker& marker_;
  RootVisitor roots_;
  size_t shaded_roots_ = 0;      // Of `roots_.references`.
  std::vector<Address> owners_;  // Of `roots_.interiors`.
  std::vector<Address> pinned_;
  std::vector<Handle*> weak_handles_;
};

}  // namespace

TenuredOutcome collect_tenured(Spaces& spaces, Mutator& mutator, Marker& marker, size_t effort_in_bytes,
                               Compaction compaction) {
  MajorCollection collection(spaces, marker);
  if (!collection.mark(mutator, effort_in_bytes)) return TenuredOutcome::Unfinished;
  spaces.large.sweep();
  spaces.old.finish_marking();
  if (compaction == Compaction::Always || collection.is_fragmented(compaction == Compaction::IfBadlyFragmented)) {
    collection.compact();
    return TenuredOutcome::Compacted;
  }
  spaces.old.sweep(marker.live_old_bytes());
  return TenuredOutcome::Swept;
}

}  // namespace hunch::gc
