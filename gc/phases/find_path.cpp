#include "gc/phases/find_path.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "gc/spaces/spaces.h"

namespace hunch::gc {
namespace {

// Goes breadth first, along the edges that a major collection follows.
class Search {
 public:
  explicit Search(Spaces& spaces) : spaces_(spaces), annexes_(spaces.annexes.snapshot()) {}

  Path run(Mutator& mutator, Annex& goal) {
    add_roots(mutator);
    for (current_ = 0; current_ < nodes_.size(); ++current_) {
      const Path::Step step = nodes_[current_].step;
      if (step.annex == &goal) return path_to(current_);
      origin_ = nodes_[current_].origin;
      if (step.annex != nullptr) {
        RootVisitor roots = make_visitor();
        step.annex->visit_roots(roots);
        follow(roots);
        follow_dependents(address_of(step.annex));
      } else {
        follow_object(address_of(step.address));
      }
    }
    return {};
  }

 private:
  static constexpr size_t no_node = SIZE_MAX;

  struct Node {
    Path::Step step;
    size_t previous;
    Path::Origin origin;
  };

  static RootVisitor make_visitor() {
    RootVisitor visitor = make_root_visitor(everywhere);
    visitor.traces_annexes = true;
    return visitor;
  }

  void add_roots(Mutator& mutator) {
    origin_ = Path::Origin::Hold;
    for (const AnnexTable::Entry& entry : annexes_.entries()) {
      if (entry.annex->holds != 0) follow(entry.range.start, nullptr);
    }
    origin_ = Path::Origin::Mutator;
    RootVisitor roots = make_visitor();
    mutator.visit_roots(roots);
    follow(roots);
    origin_ = Path::Origin::Handle;
    spaces_.handles.for_each([&](Handle& handle) {
      if (handle.kind == HandleKind::Dependent) add_dependent(handle);
      if (handle.kind == HandleKind::Strong || handle.kind == HandleKind::Pinned) follow_slot(&handle.target);
    });
    origin_ = Path::Origin::Finalization;
    for (const std::deque<Address>& queue : spaces_.finalizables.ready) {
      for (const Address& object : queue) follow_slot(&object);
    }
  }

  void add_dependent(Handle& handle) {
    const Address target = address_of(handle.target);
    if (const Annex* annex = annexes_.find(target)) {
      dependents_.emplace(address_of(annex), &handle);
    } else if (object_around(target) != 0) {
      dependents_.emplace(target, &handle);
    } else if (target != 0) {
      follow_slot(&handle.dependent);  // The target never dies.
    }
  }

  void follow(const RootVisitor& roots) {
    for (const auto* list : {&roots.references, &roots.interiors, &roots.pins}) {
      for (const RootVisitor::Root& root : *list) follow(root.value, root.slot);
    }
    for (const Address address : roots.outside) follow(address, nullptr);
  }

  void follow_object(Address object) {
    for_each_slot(object, layout_of(object), [&](const Address* slot) { follow_slot(slot); });
    for_each_annex_slot(object, layout_of(object), [&](const Address* slot) { follow_slot(slot); });
    follow_dependents(object);
  }

  void follow_dependents(Address target) {
    while (const auto entry = dependents_.extract(target)) follow_slot(&entry.mapped()->dependent);
  }

  void follow_slot(const void* slot) { follow(*static_cast<const Address*>(slot), slot); }

  void follow(Address address, const void* slot) {
    Annex* annex = annexes_.find(address);
    if (annex == nullptr) address = object_around(address);
    if (address == 0 || !seen_.insert(annex != nullptr ? address_of(annex) : address).second) return;
    nodes_.push_back({{as_pointer(address), annex, slot}, current_, origin_});
  }

  Address object_around(Address address) {
    const Address byte = owning_byte(address);
    if (spaces_.old.used_range().contains(byte)) return spaces_.old.object_containing(byte);
    if (spaces_.large.range().contains(byte)) return spaces_.large.object_containing(byte);
    if (!spaces_.nursery.range().contains(byte)) return 0;
    const RootVisitor::Root root{nullptr, address};
    return spaces_.nursery.find_owners({&root, 1})[0];
  }

  Path path_to(size_t last) const {
    Path path{nodes_[last].origin, {}};
    for (size_t index = last; index != no_node; index = nodes_[index].previous)
      path.steps.push_back(nodes_[index].step);
    std::ranges::reverse(path.steps);
    return path;
  }

  Spaces& spaces_;
  const AnnexTable::Snapshot annexes_;
  std::unordered_multimap<Address, Handle*> dependents_;  // By target, or by its annex.
  std::unordered_set<Address> seen_;
  std::vector<Node> nodes_;
  size_t current_ = no_node;
  Path::Origin origin_{};
};

}  // namespace

Path find_path(Spaces& spaces, Mutator& mutator, Annex& goal) { return Search(spaces).run(mutator, goal); }

}  // namespace hunch::gc
