#include "gc/collect_tenured.h"

#include "gc/weak_references.h"
#include "gc/work_stack.h"

namespace hunch::gc {
namespace {

using Root = RootVisitor::Root;

class MajorCollection {
 public:
  explicit MajorCollection(Spaces& spaces)
      : spaces_(spaces), old_(spaces.old), roots_(make_root_visitor(spaces.tenured.range())) {}

  void mark(Mutator& mutator) {
    weak_handles_ = spaces_.gather_roots(mutator, spaces_.tenured.range(), roots_);
    spaces_.nursery.for_each_object([&](Address object) {
      for_each_slot(object, layout_of(object), [&](Address* slot) { roots_.visit_reference(slot); });
    });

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

  // Whether a sweep would waste much on cards that are partly live, or leave far more holes than objects.
  bool is_fragmented() const {
    constexpr size_t tolerated = 4 * megabyte;
    constexpr size_t tolerated_in_holes = 64 * megabyte;
    return old_.occupied_bytes() > live_bytes_ + live_bytes_ / 3 + tolerated ||
           old_.used_range().size() > live_bytes_ * 4 + tolerated_in_holes;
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

  bool is_live(Address object) const {
    if (old_.range().contains(object)) return old_.is_marked(object);
    return !spaces_.large.range().contains(object) || LargeSpace::is_marked(object);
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
      if (!old_.mark(object)) return;
      __builtin_prefetch(as_pointer(object));
    } else if (!spaces_.large.range().contains(object) || !LargeSpace::mark(object)) {
      return;
    }
    pending_.push(object);
  }

  void drain() {
    while (!pending_.empty()) {
      const Address object = pending_.pop();
      const TypeLayout& layout = layout_of(object);
      if (old_.range().contains(object)) {
        const size_t size = size_of(object, layout);
        old_.mark_extent(object, size);
        live_bytes_ += size;
      }
      for_each_slot(object, layout, [&](const Address* slot) { enqueue(*slot); });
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
  RootVisitor roots_;
  std::vector<Address> owners_;  // Of `roots_.interiors`.
  std::vector<Address> pinned_;
  std::vector<Handle*> weak_handles_;
  WorkStack<Address> pending_;
  size_t live_bytes_ = 0;  // In the old space.
};

}  // namespace

bool collect_tenured(Spaces& spaces, Mutator& mutator, bool must_compact) {
  MajorCollection collection(spaces);
  collection.mark(mutator);
  spaces.large.sweep();
  if (must_compact || collection.is_fragmented()) {
    collection.compact();
    return true;
  }
  spaces.old.sweep();
  return false;
}

}  // namespace hunch::gc
