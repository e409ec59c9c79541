#include "gc/verify_heap.h"

#include <fmt/core.h>

#include "base/check.h"
#include "gc/spaces.h"

namespace hunch::gc {
namespace {

constexpr Address first_mapped_address = 4096;
constexpr Address address_space_end = Address{1} << 48;

bool could_be_pointer(Address value) {
  return value % 8 == 0 && value >= first_mapped_address && value < address_space_end;
}

class Verifier {
 public:
  Verifier(Spaces& spaces, std::string_view when) : spaces_(spaces), when_(when) {}

  void run(Mutator& mutator) {
    spaces_.nursery.for_each_object([&](Address object) {
      check_type(object);
      const size_t index = young_index(object);
      if (index >= is_young_object_.size()) is_young_object_.resize(index + Nursery::block_size);
      is_young_object_[index] = true;
    });

    const Range everywhere{1, ~Address{0}};
    RootVisitor roots = make_root_visitor(everywhere);
    for (Handle* handle : spaces_.gather_roots(mutator, everywhere, roots)) {
      roots.visit_reference(&handle->target);
      roots.visit_reference(&handle->dependent);
    }
    for (Finalizable& entry : spaces_.young_finalizables) roots.visit_reference(&entry.object);
    for (Finalizable& entry : spaces_.old_finalizables) roots.visit_reference(&entry.object);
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
    const Barrier& barrier = spaces_.barrier;
    for_each_slot(object, layout_of(object), [&](const Address* slot) {
      if (!is_reference(*slot)) fail(object, slot, "is no object");
      if (barrier.is_old(slot) && barrier.is_young(as_pointer(*slot)) && !spaces_.cards.is_dirty(address_of(slot))) {
        fail(object, slot, "is young, and was stored without a write barrier");
      }
    });
  }

  [[noreturn]] void fail(Address object, const Address* slot, std::string_view problem) const {
    fatal(fmt::format("{}: offset {} of the object at {:#x}, of type {:#x}, holds {:#x}, which {}", when_,
                      address_of(slot) - object, object, type_word(object), *slot, problem));
  }

  Spaces& spaces_;
  std::string_view when_;
  std::vector<bool> is_young_object_;
};

}  // namespace

void verify_heap(Spaces& spaces, Mutator& mutator, std::string_view when) { Verifier(spaces, when).run(mutator); }

}  // namespace hunch::gc
