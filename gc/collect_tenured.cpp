#include "gc/collect_tenured.h"

#include <utility>

#include "gc/delay_line.h"
#include "gc/weak_references.h"
#include "gc/work_stack.h"

namespace hunch::gc {
namespace {

using Root = RootVisitor::Root;

// How many objects are being fetched while another is scanned.
constexpr size_t objects_in_flight = 16;

// A large array is scanned this much at a time, so that its elements are never all waiting at once.
constexpr size_t slice_size = 8 * kilobyte;

// Looking for annexes takes a test on each object and each reference, which a heap without any does not pay.
template <bool has_annexes>
class MajorCollection {
 public:
  MajorCollection(Spaces& spaces, const AnnexTable::Snapshot& annexes)
      : spaces_(spaces), old_(spaces.old), annexes_(annexes), roots_(make_root_visitor(spaces.tenured.range())) {
    roots_.traces_annexes = has_annexes;
  }

  void mark(Mutator& mutator) {
    old_.start_marking();
    weak_handles_ = spaces_.gather_roots(mutator, spaces_.tenured.range(), roots_);
    spaces_.nursery.for_each_object([&](Address object) {
      for_each_slot(object, layout_of(object), [&](Address* slot) { roots_.visit_reference(slot); });
      for_each_annex_slot(object, layout_of(object),
                          [&](const Address* slot) { roots_.visit_address(as_pointer(*slot)); });
    });

    for (const AnnexTable::Entry& entry : annexes_.entries()) entry.annex->is_reached = false;
    for (const AnnexTable::Entry& entry : annexes_.entries()) {
      if (entry.annex->holds != 0) roots_.outside.push_back(entry.range.start);
    }
    for (const Root& root : roots_.references) enqueue(root.value);
    for (const Root& root : roots_.interiors) enqueue(owners_.emplace_back(owner_of(root.value)));
    for (const Root& root : roots_.pins) {
      const Address owner = owner_of(root.value);
      if (old_.range().contains(owner)) pinned_.push_back(owner);
      enqueue(owner);
    }
    drain();
    settle_weak_references(*this, weak_handles_, spaces_.old_finalizables, spaces_);
  }

  // Whether promotion made poor use of the gaps that the last sweep left, or this one would leave more than it needs.
  bool is_fragmented() const {
    constexpr size_t tolerated = 4 * megabyte;
    constexpr size_t tolerated_in_holes = 64 * megabyte;
    return old_.wasted_bytes() > live_bytes_ / 5 + tolerated || old_.occupied_bytes() > live_bytes_ * 2 + tolerated ||
           old_.used_range().size() > live_bytes_ * 4 + tolerated_in_holes;
  }

  void sweep() { old_.sweep(live_bytes_); }

  void compact() {
    std::sort(pinned_.begin(), pinned_.end());
    old_.plan_compaction(pinned_);
    update_roots();
    spaces_.large.for_each_object(
        [&](Address object) { for_each_slot(object, layout_of(object), [&](Address* slot) { update(slot); }); });
    spaces_.cards.clean(old_.used_range());
    old_.compact(spaces_.barrier);
  }

  bool is_live(Address object) const {
    if (old_.range().contains(object)) return old_.is_marked(object);
    if (spaces_.large.range().contains(object)) return LargeSpace::is_marked(object);
    const Annex* annex = annexes_.find(object);
    return annex == nullptr || annex->is_reached;
  }

  void keep(const Address* slot) {
    enqueue(*slot);
    drain();
  }

 private:
  Address owner_of(Address byref) const {
    const Address byte = owning_byte(byref);
    return old_.range().contains(byte) ? old_.object_containing(byte) : spaces_.large.object_containing(byte);
  }

  [[gnu::always_inline]] void enqueue(Address object) {
    if (old_.range().contains(object)) {
      if (old_.mark(object)) pending_.push(object);
    } else if (spaces_.large.range().contains(object)) {
      if (LargeSpace::mark(object)) pending_slices_.push_back({object, object});
    } else if (has_annexes && object != 0) {
      reach_annex_at(object);
    }
  }

  [[gnu::noinline]] void reach_annex_at(Address address) {
    if (address == last_outside_) return;
    last_outside_ = address;
    Annex* annex = annexes_.find(address);
    if (annex != nullptr && !std::exchange(annex->is_reached, true)) pending_annexes_.push_back(annex);
  }

  void drain() {
    do {
      for (const Address address : roots_.outside) reach_annex_at(address);
      roots_.outside.clear();
      drain_objects();
    } while (open_next_annex());
  }

  // Its roots join the others, so that compaction updates them too.
  bool open_next_annex() {
    if (pending_annexes_.empty()) return false;
    const size_t known = roots_.references.size();
    pending_annexes_.back()->visit_roots(roots_);
    pending_annexes_.pop_back();
    for (const Root& root : std::span(roots_.references).subspan(known)) enqueue(root.value);
    return true;
  }

  void drain_objects() {
    for (drain_old_objects(); !pending_slices_.empty(); drain_old_objects()) {
      const auto [object, start] = pending_slices_.back();
      pending_slices_.pop_back();
      const TypeLayout& layout = layout_of(object);
      if (start == object) reach_annexes_of(object, layout);
      const Range slice{start, start + slice_size};
      const bool is_sliced = (layout.flags & TypeLayout::has_components) && !layout.references.empty();
      if (is_sliced && slice.end < extent_of(object).end) pending_slices_.push_back({object, slice.end});
      for_each_slot_near(object, slice, [&](const Address* slot) { enqueue(*slot); });
    }
  }

  void drain_old_objects() {
    DelayLine<Address, objects_in_flight> fetching;
    size_t live_bytes = 0;
    for (;;) {
      while (!fetching.is_full() && !pending_.empty()) {
        const Address object = pending_.pop();
        __builtin_prefetch(as_pointer(object));
        fetching.push(object);
      }
      if (fetching.empty()) break;
      const Address object = fetching.pop();
      const TypeLayout& layout = layout_of(object);
      const size_t size = size_of(object, layout);
      old_.mark_extent(object, size);
      live_bytes += size;
      for_each_slot(object, layout, [&](const Address* slot) __attribute__((always_inline)) { enqueue(*slot); });
      reach_annexes_of(object, layout);
    }
    live_bytes_ += live_bytes;
  }

  [[gnu::always_inline]] void reach_annexes_of(Address object, const TypeLayout& layout) {
    if (!has_annexes) return;
    for_each_annex_slot(object, layout, [&](const Address* slot) {
      if (*slot != 0 && !spaces_.tenured.range().contains(*slot)) reach_annex_at(*slot);
    });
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
  const AnnexTable::Snapshot& annexes_;
  std::vector<Annex*> pending_annexes_;
  Address last_outside_ = 0;
  RootVisitor roots_;
  std::vector<Address> owners_;  // Of `roots_.interiors`.
  std::vector<Address> pinned_;
  std::vector<Handle*> weak_handles_;
  WorkStack<Address> pending_;                               // Of the old space.
  std::vector<std::pair<Address, Address>> pending_slices_;  // A large object, and where in it to go on.
  size_t live_bytes_ = 0;                                    // In the old space.
};

template <bool has_annexes>
bool collect(Spaces& spaces, Mutator& mutator, const AnnexTable::Snapshot& annexes, bool must_compact) {
  MajorCollection<has_annexes> collection(spaces, annexes);
  collection.mark(mutator);
  spaces.large.sweep();
  if (must_compact || collection.is_fragmented()) {
    collection.compact();
    return true;
  }
  collection.sweep();
  return false;
}

}  // namespace

bool collect_tenured(Spaces& spaces, Mutator& mutator, bool must_compact) {
  const AnnexTable::Snapshot annexes = spaces.annexes.snapshot();
  return (annexes.entries().empty() ? collect<false> : collect<true>)(spaces, mutator, annexes, must_compact);
}

}  // namespace hunch::gc
