#include "gc/phases/walk_heap.h"

#include "gc/spaces/spaces.h"

namespace hunch::gc {
namespace {

using RootKind = HeapWalker::RootKind;

void walk_mutator_roots(Spaces& spaces, Mutator& mutator, HeapWalker& walker) {
  RootVisitor roots = make_root_visitor(everywhere);
  mutator.visit_roots(roots);
  for (const RootVisitor::Root& root : roots.references) {
    if (spaces.contains(root.value)) walker.visit_root(RootKind::Mutator, root.slot, as_pointer(root.value));
  }
  const auto walk_byrefs = [&](std::vector<RootVisitor::Root>& byrefs, RootKind kind) {
    const std::vector<Address> owners = spaces.find_owners(byrefs);
    for (size_t i = 0; i < owners.size(); ++i) {
      if (owners[i] != 0) walker.visit_root(kind, byrefs[i].slot, as_pointer(owners[i]));
    }
  };
  walk_byrefs(roots.interiors, RootKind::Mutator);
  walk_byrefs(roots.pins, RootKind::MutatorPin);
}

}  // namespace

void walk_heap(Spaces& spaces, Mutator& mutator, HeapWalker& walker) {
  const auto visit = [&](Address object) {
    walker.visit_object(as_pointer(object), size_of(object));
    for_each_slot(object, layout_of(object), [&](const Address* slot) {
      if (*slot != 0) walker.visit_reference(as_pointer(*slot));
    });
  };
  spaces.nursery.for_each_object(visit);
  spaces.nursery.for_each_settled_object(visit);
  spaces.old.for_each_object(visit);
  spaces.large.for_each_object(visit);

  walk_mutator_roots(spaces, mutator, walker);
  spaces.handles.for_each([&](const Handle& handle) {
    if (handle.target == nullptr) return;
    if (handle.kind == HandleKind::Strong) walker.visit_root(RootKind::Handle, &handle, handle.target);
    if (handle.kind == HandleKind::Pinned) walker.visit_root(RootKind::PinnedHandle, &handle, handle.target);
    if (handle.kind == HandleKind::Dependent && handle.dependent != nullptr)
      walker.visit_dependent(&handle, handle.target, handle.dependent);
  });
  for (const std::deque<Address>& queue : spaces.finalizables.ready) {
    for (const Address& object : queue) walker.visit_root(RootKind::Finalization, &object, as_pointer(object));
  }
}

}  // namespace hunch::gc
