#include "gc/phases/verify_heap.h"

#include <fmt/core.h>

#include <unordered_set>

#include "base/check.h"
#include "gc/phases/defragmenter.h"
#include "gc/phases/marker.h"

namespace hunch::gc {
namespace {

constexpr Address first_mapped_address = 4096;
constexpr Address address_space_end = Address{1} << 48;

bool could_be_pointer(Address value) {
  return value % 8 == 0 && value >= first_mapped_address && value < address_space_end;
}

class Verifier {
 public:
  Verifier(Spaces& spaces, WorkInProgress work, std::string_view when) : spaces_(spaces), work_(work), when_(when) {
    if (work.marker != nullptr) work.marker->for_each_pending([&](Address object) { unscanned_.insert(object); });
  }

  void run(Mutator& mutator) {
    const auto note_young = [&](Address object) {
      check_type(object);
      const size_t index = young_index(object);
      if (index >= is_young_object_.size()) is_young_object_.resize(index + Nursery::block_size);
      is_young_object_[index] = true;
    };
    spaces_.nursery.for_each_object(note_young);
    spaces_.nursery.for_each_settled_object(note_young);

    RootVisitor roots = make_root_visitor(everywhere);
    for (Handle* handle : spaces_.gather_roots(mutator, roots, [](Handle&) { return true; })) {
      roots.visit_reference(&handle->target);
      roots.visit_reference(&handle->dependent);
    }
    for (Finalizable& entry : spaces_.finalizables.young) roots.visit_reference(&entry.object);
    for (Finalizable& entry : spaces_.finalizables.old) roots.visit_reference(&entry.object);
    for (const RootVisitor::Root& root : roots.references) {
      if (is_reference(root.value)) continue;
      fatal(fmt::format("{}: the root at {:#x} holds {:#x}, which is no object", when_, address_of(root.slot),
                        root.value));
    }

    const auto check = [&](Address object) { check_fields(object); };
    spaces_.nursery.for_each_object(check);
    spaces_.old.for_each_object(check);
    spaces_.large.for_each_object(check);
  }

 private:
  size_t young_index(Address object) const { return (object - spaces_.nursery.range().start) / 8; }

  bool is_reference(Address value) const {
    if (value == 0) return true;
    if (!could_be_pointer(value)) return false;
    if (spaces_.nursery.range().contains(value)) {
      return young_index(value) < is_young_object_.size() && is_young_object_[young_index(value)];
    }
    if (spaces_.old.range().contains(value)) return spaces_.old.object_containing(value) == value;
    return !spaces_.large.range().contains(value) || spaces_.large.object_containing(value) == value;
  }

  void check_type(Address object) const {
    if (could_be_pointer(type_word(object))) return;
    fatal(fmt::format("{}: the object at {:#x} has {:#x} for a type", when_, object, type_word(object)));
  }

  void check_fields(Address object) const {
    check_type(object);
    const bool is_tenured = spaces_.tenured.contains(object);
    const bool is_scanned =
        is_tenured && work_.marker != nullptr && work_.marker->is_live(object) && !unscanned_.contains(object);
    for_each_slot(object, layout_of(object), [&](const Address* slot) {
      if (!is_reference(*slot)) fail(object, slot, "is no object");
      if (!is_tenured) return;
      if (spaces_.nursery.is_young(*slot) && !spaces_.dirty_cards.is_set(address_of(slot)))
        fail(object, slot, "is young, and was stored without a write barrier");
      if (is_scanned && spaces_.tenured.contains(*slot) && !work_.marker->is_live(*slot) &&
          !spaces_.changed_cards.is_set(address_of(slot)))
        fail(object, slot, "is hidden from the marker");
      if (work_.defragmenter != nullptr && !work_.defragmenter->would_find(address_of(slot), *slot))
        fail(object, slot, "is hidden from the defragmenter");
    });
  }

  [[noreturn]] void fail(Address object, const Address* slot, std::string_view problem) const {
    fatal(fmt::format("{}: offset {} of the object at {:#x}, of type {:#x}, holds {:#x}, which {}", when_,
                      address_of(slot) - object, object, type_word(object), *slot, problem));
  }

  Spaces& spaces_;
  const WorkInProgress work_;
  std::string_view when_;
  std::unordered_set<Address> unscanned_;
  std::vector<bool> is_young_object_;
};

}  // namespace

void verify_heap(Spaces& spaces, Mutator& mutator, WorkInProgress work, std::string_view when) {
  Verifier(spaces, work, when).run(mutator);
}

}  // namespace hunch::gc
