#include "gc/spaces.h"

namespace hunch::gc {

Spaces::Spaces(size_t reserved_bytes, bool poisons)
    : tenured(2 * reserved_bytes),
      cards(tenured.range()),
      changed_cards(tenured.range()),
      nursery(poisons),
      old({tenured.range().start, tenured.range().start + reserved_bytes}, poisons),
      large({old.range().end, tenured.range().end}),
      barrier{.old_start = tenured.range().start,
              .old_size = tenured.range().size(),
              .watched_start = nursery.range().start,
              .watched_size = nursery.range().size(),
              .cards = cards.bytes(),
              .young_start = nursery.range().start,
              .young_size = nursery.range().size()} {}

std::vector<Handle*> Spaces::gather_roots(Mutator& mutator, Range collected, RootVisitor& roots) {
  mutator.visit_roots(roots);
  for (std::deque<Address>& queue : ready_to_finalize) {
    for (Address& object : queue) roots.visit_reference(&object);
  }
  std::vector<Handle*> weak_handles;
  const auto gather = [&](Handle& handle) {
    const bool refers_in =
        collected.contains(address_of(handle.target)) || collected.contains(address_of(handle.dependent));
    if (!refers_in && !roots.traces_annexes) return false;
    switch (handle.kind) {
      case HandleKind::Strong: roots.visit_reference(&handle.target); break;
      case HandleKind::Pinned: roots.visit_pinned(&handle.target); break;
      default: weak_handles.push_back(&handle);
    }
    return true;
  };
  if (collected == nursery.range()) {
    handles.for_each_recent(gather);
  } else {
    handles.for_each(gather);
  }
  return weak_handles;
}

}  // namespace hunch::gc
