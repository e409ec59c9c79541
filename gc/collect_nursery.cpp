// A copied object's type pointer is replaced by its new address plus one. A pinned object is "copied" to where it is,
// so the copying loop needs no test for pins; its type is put back at the end.
//
// The trace is depth first, which leaves parents next to their children.
//
// While a major collection is marking, what is promoted counts as marked. So its work cannot grow as it goes.

#include "gc/collect_nursery.h"

#include <cstring>

#include "base/check.h"
#include "gc/delay_line.h"
#include "gc/marker.h"
#include "gc/tuning.h"
#include "gc/weak_references.h"
#include "gc/work_stack.h"

namespace hunch::gc {
namespace {

using Root = RootVisitor::Root;

constexpr Address forwarded_bit = 1;

// Most objects are a few words long, and two overlapping moves beat a call.
[[gnu::always_inline]] inline void copy_object(Address to, Address from, size_t size) {
  const auto copy_ends = [&](size_t half) {
    std::memcpy(as_pointer(to), as_pointer(from), half);
    std::memcpy(as_pointer(to + size - half), as_pointer(from + size - half), half);
  };
  if (size <= 32) {
    copy_ends(16);
  } else if (size <= 64) {
    copy_ends(32);
  } else if (size <= 128) {
    copy_ends(64);
  } else {
    std::memcpy(as_pointer(to), as_pointer(from), size);
  }
}

template <bool is_marking>
class Evacuation {
 public:
  Evacuation(Spaces& spaces, const NurseryPlan& plan)
      : spaces_(spaces), barrier_(spaces.barrier), ages_(spaces.nursery.ages()), plan_(plan) {}

  NurseryOutcome run(Mutator& mutator) {
    const Range young = spaces_.nursery.range();
    RootVisitor roots = make_root_visitor(young);
    const std::vector<Handle*> weak_handles = spaces_.gather_roots(mutator, young, roots);

    // Finding an object from a byref reads its neighbours' types, so it comes before any is overwritten.
    const std::vector<Address> owners = find_owners(roots.interiors);
    pin(find_owners(roots.pins));

    for (const Root& root : roots.references) keep(root.slot);
    for (size_t i = 0; i < owners.size(); ++i) keep_byref(roots.interiors[i], owners[i]);
    scan_cards();

    if (plan_.precedes_major) {
      keep_all(weak_handles);
    } else {
      settle_weak_references(*this, weak_handles, spaces_.young_finalizables, spaces_);
    }
    finish();
    return outcome_;
  }

  bool is_live(Address object) const {
    return !is_young(object) || (type_word(object) & forwarded_bit) || age_of(object) == Nursery::Age::Arrived;
  }

  void keep(Address* slot) {
    enqueue(slot);
    drain();
  }

 private:
  bool is_young(Address address) const { return barrier_.is_young(as_pointer(address)); }
  Nursery::Age age_of(Address object) const { return ages_[(object - barrier_.young_start) >> Nursery::block_shift]; }

  std::vector<Address> find_owners(std::vector<Root>& byrefs) {
    std::sort(byrefs.begin(), byrefs.end(), [](const Root& a, const Root& b) { return a.value < b.value; });
    return spaces_.nursery.find_owners(byrefs);
  }

  void pin(const std::vector<Address>& objects) {
    for (const Address object : objects) {
      if (object == 0 || (type_word(object) & forwarded_bit)) continue;
      pinned_.push_back(object);
      pinned_types_.push_back(type_word(object));
      for_each_slot(object, layout_of(object), [&](Address* slot) { enqueue(slot); });
      type_word(object) = object | forwarded_bit;
    }
    drain();
  }

  void keep_byref(const Root& byref, Address owner) {
    Address moved = owner;
    keep(&moved);
    *byref.slot = byref.value + (moved - owner);
  }

  void keep_all(std::span<Handle* const> handles) {
    for (Handle* handle : handles) {
      keep(as_slot(&handle->target));
      keep(as_slot(&handle->dependent));
    }
    for (Finalizable& entry : spaces_.young_finalizables) keep(&entry.object);
  }

  void scan_cards() {
    scan_cards(spaces_.old.used_range(), [&](Address byte) { return spaces_.old.object_containing(byte); });
    Address last = 0;
    scan_cards(spaces_.large.used_range(), [&](Address byte) {
      if (last == 0 || !extent_of(last).contains(byte)) last = spaces_.large.object_containing(byte);
      return last != 0 && extent_of(last).contains(byte) ? last : 0;
    });
    while (!from_cards_.empty()) trace(from_cards_.pop());
  }

  void scan_cards(Range range, auto object_containing) {
    DelayLine<Address, tuning::cards_in_flight> cards;
    spaces_.cards.take_dirty_cards(range, [&](Range card) {
      if (is_marking) plan_.marker->revisit(card.start);
      if (spaces_.old.range().contains(card.start)) spaces_.old.prefetch_starts(card.start);
      for (Address line = card.start; line < card.end; line += cache_line_size) __builtin_prefetch(as_pointer(line));
      if (cards.is_full()) scan_card(cards.pop(), object_containing);
      cards.push(card.start);
    });
    while (!cards.empty()) scan_card(cards.pop(), object_containing);
  }

  // Few of a card's objects have been written to. So this looks for words that might be young references, and reads the
  // types of only their objects.
  void scan_card(Address start, auto& object_containing) {
    const Range card{start, start + card_size};
    for (Address word = card.start; word < card.end; word += sizeof(Address)) {
      if (!is_young(*as_slot(word))) [[likely]]
        continue;
      const Address object = object_containing(word);
      if (object == 0) continue;
      for_each_slot_near(object, card, [&](Address* slot) { keep_soon(slot); });
      word = extent_of(object).end - sizeof(Address);
    }
  }

  // What the object refers to was probably allocated just after it, and is fetched with it.
  [[gnu::always_inline]] void keep_soon(Address* slot) {
    const Address object = *slot;
    if (!is_young(object)) return;
    if (object - last_fetched_ >= tuning::fetched_size) {
      last_fetched_ = object;
      for (size_t offset = 0; offset < tuning::fetched_size; offset += cache_line_size)
        __builtin_prefetch(as_pointer(object - header_size + offset), 1);
    }
    if (from_cards_.is_full()) trace(from_cards_.pop());
    from_cards_.push({slot, object});
  }

  [[gnu::always_inline]] void trace(Root reference) {
    update(reference);
    if (!pending_.empty()) drain();
  }

  void enqueue(Address* slot) { enqueue(slot, *slot); }

  [[gnu::always_inline]] void enqueue(Address* slot, Address value) {
    if (!is_young(value)) {
      if (is_marking) plan_.marker->shade(value);
      return;
    }
    __builtin_prefetch(as_pointer(value), 1);
    pending_.push({slot, value});
  }

  void drain() {
    while (!pending_.empty()) update(pending_.pop());
  }

  // A slot may be queued twice. Both times it gets the same address.
  [[gnu::always_inline]] void update(Root reference) {
    __builtin_prefetch(as_pointer(reference.value + tuning::look_ahead), 1);
    __builtin_prefetch(as_pointer(reference.value - tuning::look_ahead), 1);
    const Address object = evacuate(reference.value);
    *reference.slot = object;
    barrier_.record_store(reference.slot, as_pointer(object));
  }

  [[gnu::always_inline]] Address evacuate(Address object) {
    if (type_word(object) & forwarded_bit) return type_word(object) - forwarded_bit;
    const Nursery::Age age = age_of(object);
    if (age == Nursery::Age::Arrived) return object;

    const TypeLayout& layout = layout_of(object);
    const size_t size = size_of(object, layout);
    Address start = 0;
    if (size >= large_object_size) [[unlikely]] {
      start = allocate_large(size);
    } else if (age == Nursery::Age::Fresh &&
               (cursor_ + size <= survivors_.end || (has_room_ && open_survivor_block()))) {
      start = cursor_;
      cursor_ += size;
    } else {
      start = spaces_.old.allocate(size);
      outcome_.surviving_aged_bytes += age == Nursery::Age::Aged ? size : 0;
    }
    copy_object(start, object - header_size, size);

    const Address copy = start + header_size;
    type_word(object) = copy | forwarded_bit;
    if (is_marking && !is_young(copy)) mark_promoted(copy, size);
    // The fields are read from the original, because loads from the copy would wait for the stores above.
    for_each_slot(object, layout, [&](Address* slot) { enqueue(as_slot(address_of(slot) + (copy - object)), *slot); });
    return copy;
  }

  void mark_promoted(Address object, size_t size) {
    if (size >= large_object_size) return plan_.marker->shade(object);
    plan_.marker->adopt(object, size);
  }

  [[gnu::noinline]] Address allocate_large(size_t size) {
    const Address object = spaces_.large.allocate(size).object;
    HUNCH_CHECK(object != 0);  // See Spaces::commit_ahead.
    outcome_.surviving_large_bytes += size;
    return object - header_size;
  }

  [[gnu::noinline]] bool open_survivor_block() {
    spaces_.nursery.keep_survivors({survivors_.start, cursor_});
    survivors_ = survivor_bytes_ < plan_.survivor_capacity ? spaces_.nursery.take_survivor_block() : Range{};
    survivor_bytes_ += survivors_.size();
    cursor_ = survivors_.start;
    has_room_ = survivors_.size() != 0;
    return has_room_;
  }

  void finish() {
    for (size_t i = 0; i < pinned_.size(); ++i) type_word(pinned_[i]) = pinned_types_[i];
    spaces_.nursery.keep_survivors({survivors_.start, cursor_});
    spaces_.nursery.finish_collection(pinned_);
    std::erase_if(spaces_.young_finalizables, [&](const Finalizable& entry) {
      if (is_young(entry.object)) return false;
      spaces_.old_finalizables.push_back(entry);
      return true;
    });
  }

  Spaces& spaces_;
  const Barrier barrier_;
  const Nursery::Age* const ages_;
  const NurseryPlan plan_;
  WorkStack<Root> pending_;
  DelayLine<Root, tuning::young_objects_in_flight> from_cards_;
  Address last_fetched_ = 0;
  Range survivors_;  // The block being filled, up to `cursor_`.
  Address cursor_ = 0;
  size_t survivor_bytes_ = 0;
  NurseryOutcome outcome_;
  bool has_room_ = true;
  std::vector<Address> pinned_;
  std::vector<Address> pinned_types_;
};

}  // namespace

NurseryOutcome collect_nursery(Spaces& spaces, Mutator& mutator, const NurseryPlan& plan) {
  return plan.marker != nullptr ? Evacuation<true>(spaces, plan).run(mutator)
                                : Evacuation<false>(spaces, plan).run(mutator);
}

}  // namespace hunch::gc
