#include "gc/phases/finish_trace.h"

#include "gc/phases/marker.h"
#include "gc/phases/weak_references.h"

namespace hunch::gc {
namespace {

class TraceEnd {
 public:
  TraceEnd(Spaces& spaces, Marker& marker) : spaces_(spaces), marker_(marker), tracer_(marker.tracer(0)) {
    roots_.traces_annexes = marker.annexes().are_traced();
  }

  std::optional<size_t> run(Mutator& mutator, const Effort& effort) {
    const std::vector<Handle*> weak_handles =
        spaces_.gather_roots(mutator, roots_, [&](Handle& handle) { return take_handle(handle); });
    if (marker_.scope() == Marker::Scope::Tenured) shade_from_young_objects();
    marker_.shade_annex_roots();
    shade_byrefs(roots_.interiors);
    const size_t pins = shade_byrefs(roots_.pins);
    if (!drain(effort)) return std::nullopt;
    settle(weak_handles);
    return pinned_handles_ + pins;
  }

  bool is_live(Address object) const { return marker_.is_live(object); }

  void keep(const Address* slot) {
    if (is_live(*slot)) return;
    tracer_.shade(*slot);
    drain({});
  }

 private:
  // Returns whether it has yet to be judged. By the end of a concurrent trace, few have.
  bool take_handle(const Handle& handle) {
    const Address target = address_of(handle.target);
    if (handle.kind == HandleKind::Strong || handle.kind == HandleKind::Pinned) {
      pinned_handles_ += handle.kind == HandleKind::Pinned && target != 0;
      tracer_.shade(target);
      return false;
    }
    if (target == 0) return handle.dependent != nullptr;
    if (!is_live(target)) return true;
    tracer_.shade(address_of(handle.dependent));
    return false;
  }

  void shade_from_young_objects() {
    spaces_.nursery.for_each_object([&](Address object) {
      for_each_slot(object, layout_of(object), [&](const Address* slot) { tracer_.shade(*slot); });
      tracer_.shade_annexes_of(object);
    });
  }

  // Returns how many objects they point into.
  size_t shade_byrefs(std::vector<RootVisitor::Root>& byrefs) {
    std::vector<Address> owners = spaces_.find_owners(byrefs);
    std::erase(owners, 0);
    for (const Address owner : owners) tracer_.shade(owner);
    for (const RootVisitor::Root& byref : byrefs) tracer_.shade_address(byref.value);
    return std::ranges::unique(owners).begin() - owners.begin();
  }

  bool drain(const Effort& effort) {
    shade_new_roots();
    do {
      if (!marker_.drain(effort)) return false;
    } while (shade_new_roots());
    return true;
  }

  // Returns whether an annex gave any.
  bool shade_new_roots() {
    for (bool found_any = false;; found_any = true) {
      for (const RootVisitor::Root& root : roots_.references) tracer_.shade(root.value);
      for (const Address address : roots_.outside) tracer_.shade_address(address);
      roots_.references.clear();
      roots_.outside.clear();
      Annex* annex = marker_.annexes().take_unopened();
      if (annex == nullptr) return found_any;
      annex->visit_roots(roots_);
    }
  }

  // A whole trace judges the young finalizable objects too, and together with the old.
  void settle(std::span<Handle* const> weak_handles) {
    Finalizables& lists = spaces_.finalizables;
    if (marker_.scope() == Marker::Scope::Tenured)
      return settle_weak_references(*this, weak_handles, lists.old, spaces_);
    lists.old.insert(lists.old.end(), lists.young.begin(), lists.young.end());
    settle_weak_references(*this, weak_handles, lists.old, spaces_);
    lists.young.clear();
    lists.sort_out_young(spaces_.nursery);
  }

  Spaces& spaces_;
  Marker& marker_;
  Marker::Tracer& tracer_;
  RootVisitor roots_ = make_root_visitor(everywhere);
  size_t pinned_handles_ = 0;
};

}  // namespace

std::optional<size_t> finish_trace(Spaces& spaces, Mutator& mutator, Marker& marker, const Effort& effort) {
  return TraceEnd(spaces, marker).run(mutator, effort);
}

}  // namespace hunch::gc
