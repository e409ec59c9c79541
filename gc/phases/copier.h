#pragma once

#include <cstring>
#include <vector>

#include "base/check.h"
#include "base/move_bytes.h"
#include "gc/phases/collect_nursery.h"
#include "gc/phases/marker.h"
#include "gc/tuning.h"
#include "gc/work/delay_line.h"

// A copied object's type pointer is replaced by its new address plus one. A pinned object is "copied" to where it is,
// so the copying loop needs no test for pins.
//
// The trace is depth first, which leaves parents next to their children. Workers race for an object by swapping its
// type pointer, and only the winner copies it. One that scans a card may meet another's copy there, but only once it is
// whole, and then both store the same addresses in it.
//
// While a major collection is marking, what is promoted counts as marked. So its work cannot grow as it goes.
namespace hunch::gc {

// What the workers of a minor collection have in common.
struct Evacuation {
  Spaces& spaces;
  const NurseryPlan plan;
  SharedWork<RootVisitor::Root> shared;
  SpinLock lock;  // Of the nursery and the large space.
  size_t survivor_bytes = 0;
};

// One worker of a minor collection. It is compiled once more for when the collector watches.
template <bool is_watched>
class Copier {
 public:
  using Root = RootVisitor::Root;

  Copier(Evacuation& evacuation, unsigned worker)
      : evacuation_(evacuation),
        old_(evacuation.spaces.old),
        allocator_(evacuation.spaces.allocators[worker]),
        tracer_(evacuation.plan.marker != nullptr ? &evacuation.plan.marker->tracer(worker) : nullptr),
        young_(evacuation.spaces.nursery.range()),
        ages_(evacuation.spaces.nursery.ages()) {}

  Sharing sharing = Sharing::Alone;
  WorkStack<Root> pending;
  NurseryOutcome outcome;

  size_t work_in_bytes() const { return outcome.surviving_bytes + outcome.dirty_cards * card_size; }

  bool is_live(Address object) const {
    return !young_.contains(object) || (type_word(object) & forwarded_bit) || age_of(object) >= Nursery::Age::Arrived;
  }

  void keep(Address* slot) {
    enqueue(slot, *slot);
    while (!pending.empty()) drain_a_little();
  }

  [[gnu::always_inline]] void enqueue(Address* slot, Address value) {
    if (!young_.contains(value)) {
      if (is_watched && tracer_ != nullptr) tracer_->shade(value, sharing);
      return;
    }
    __builtin_prefetch(as_pointer(value), 1);
    pending.push({slot, value});
  }

  [[gnu::noinline]] void drain_a_little() {
    for (int left = tuning::copies_in_step; left != 0 && !pending.empty(); --left) update(pending.pop());
  }

  bool has_cards() const { return unscanned_.size() != 0 || !cards_.empty(); }
  void start_cards(Range range) { unscanned_ = range; }

  // Makes a batch of slots pending, whose objects are fetched meanwhile. The first is on top, so an array's elements
  // keep their order.
  void scan_some_cards() {
    while (found_.size() < tuning::young_objects_in_flight && has_cards()) {
      while (!cards_.is_full() && unscanned_.size() != 0) fetch_next_card();
      if (!cards_.empty()) scan_card(cards_.pop());
    }
    for (; !found_.empty(); found_.pop_back()) pending.push(found_.back());
  }

  // No worker is scanning cards now, so none can clear one of these.
  void finish() {
    for (const Address slot : remembered_) evacuation_.spaces.dirty_cards.set(slot);
    evacuation_.spaces.nursery.keep_survivors({survivors_.start, cursor_});
    allocator_.settle();
  }

 private:
  Nursery::Age age_of(Address object) const { return ages_[(object - young_.start) >> Nursery::block_shift]; }

  void fetch_next_card() {
    const Address card = evacuation_.spaces.dirty_cards.take_first(unscanned_);
    const bool is_dirty = card < unscanned_.end;
    unscanned_.start = std::min(card + card_size, unscanned_.end);
    if (!is_dirty) return;
    ++outcome.dirty_cards;
    if (old_.range().contains(card)) old_.prefetch_starts(card);
    for (Address line = card; line < card + card_size; line += cache_line_size) __builtin_prefetch(as_pointer(line));
    cards_.push(card);
  }

  // Another worker may be copying an object into a gap here, which `object_containing` then does not find.
  [[gnu::no_sanitize_thread]] Address find_young_word(Address word, Address end) const {
    while (word < end && !young_.contains(*as_slot(word))) word += sizeof(Address);
    return word;
  }

  // Few of a card's objects have been written to. So this looks for words that might be young references, and reads the
  // types of only their objects.
  void scan_card(Address start) {
    const Range card{start, start + card_size};
    for (Address word = start; (word = find_young_word(word, card.end)) < card.end;) {
      const Address object = object_containing(word);
      word = object != 0 ? extent_of(object).end : word + sizeof(Address);
      if (object != 0) for_each_slot_near(object, card, [&](Address* slot) { keep_soon(slot); });
    }
  }

  Address object_containing(Address byte) {
    if (old_.range().contains(byte)) return old_.object_containing(byte);
    if (!last_large_.contains(byte)) {
      const std::lock_guard lock(evacuation_.lock);
      const Address object = evacuation_.spaces.large.object_containing(byte);
      last_large_ = object != 0 ? extent_of(object) : Range{};
    }
    return last_large_.contains(byte) ? last_large_.start + header_size : 0;
  }

  // What the object refers to was probably allocated just after it, and is fetched with it.
  [[gnu::always_inline]] void keep_soon(Address* slot) {
    const Address object = std::atomic_ref(*slot).load(std::memory_order_relaxed);
    if (!young_.contains(object)) return;
    if (object - last_fetched_ >= tuning::fetched_size) {
      last_fetched_ = object;
      for (size_t offset = 0; offset < tuning::fetched_size; offset += cache_line_size)
        __builtin_prefetch(as_pointer(object - header_size + offset), 1);
    }
    found_.push_back({slot, object});
  }

  // A slot may be queued twice. Both times it gets the same address.
  [[gnu::always_inline]] void update(Root reference) {
    __builtin_prefetch(as_pointer(reference.value + tuning::look_ahead), 1);
    __builtin_prefetch(as_pointer(reference.value - tuning::look_ahead), 1);
    const Address object = evacuate(reference.value);
    std::atomic_ref(*reference.slot).store(object, std::memory_order_relaxed);
    if (young_.contains(object) && evacuation_.spaces.tenured.contains(address_of(reference.slot)) &&
        age_of(object) != Nursery::Age::Settled)
      remember(address_of(reference.slot) & -card_size);
  }

  void remember(Address card) {
    if (remembered_.empty() || remembered_.back() != card) remembered_.push_back(card);
  }

  [[gnu::always_inline]] Address evacuate(Address object) {
    const Nursery::Age age = age_of(object);
    if (age >= Nursery::Age::Arrived) {
      if (is_watched && tracer_ != nullptr) tracer_->shade(object, sharing);  // It may be settled.
      return object;
    }
    Address type = load_word(&type_word(object));
    if (type & forwarded_bit) return type - forwarded_bit;

    const auto& layout = *reinterpret_cast<const TypeLayout*>(type);
    const size_t size = size_of(object, layout);
    if (size >= large_object_size) [[unlikely]]
      return evacuate_large(object, layout, size);
    const bool stays = age == Nursery::Age::Fresh && (cursor_ + size <= survivors_.end || (has_room_ && open_block()));
    const Address start = stays ? cursor_ : allocator_.allocate(size);
    const Address copy = start + header_size;
    if (sharing == Sharing::Alone) {
      copy_bytes(start, object - header_size, size);
      type_word(object) = copy | forwarded_bit;
    } else if (std::atomic_ref(type_word(object)).compare_exchange_strong(type, copy | forwarded_bit)) {
      // Other workers may still be trying for the type word.
      *as_slot(start) = *as_slot(object - header_size);
      type_word(copy) = type;
      copy_bytes(copy + sizeof(Address), object + sizeof(Address), size - header_size - sizeof(Address));
    } else {
      if (!stays) allocator_.take_back(start, size);
      return type - forwarded_bit;
    }

    outcome.surviving_bytes += size;
    if (stays) {
      cursor_ += size;
    } else {
      outcome.surviving_aged_bytes += age == Nursery::Age::Aged ? size : 0;
      old_.add_object(start);
      if (is_watched) report_promotion(copy, size);
    }
    enqueue_fields(object, copy, layout);
    return copy;
  }

  // They are read from the original, because loads from the copy would wait for its stores.
  [[gnu::always_inline]] void enqueue_fields(Address object, Address copy, const TypeLayout& layout) {
    for_each_slot(object, layout, [&](Address* slot) { enqueue(as_slot(address_of(slot) + (copy - object)), *slot); });
  }

  void report_promotion(Address copy, size_t size) {
    if (tracer_ == nullptr) return evacuation_.spaces.changed_cards.set(extent_of(copy));
    if (size >= large_object_size) return tracer_->shade(copy, sharing);
    tracer_->adopt(copy, size, sharing);
  }

  // The lock keeps the copy from a worker that scans its cards until it is whole.
  [[gnu::noinline]] Address evacuate_large(Address object, const TypeLayout& layout, size_t size) {
    std::unique_lock lock(evacuation_.lock);
    if (type_word(object) & forwarded_bit) return type_word(object) - forwarded_bit;
    const Address copy = evacuation_.spaces.large.allocate(size, Placement::Movable).object;
    HUNCH_CHECK(copy != 0);  // See Spaces::commit_ahead.
    move_bytes(as_pointer(copy - header_size), as_pointer(object - header_size), size);
    std::atomic_ref(type_word(object)).store(copy | forwarded_bit, std::memory_order_release);
    lock.unlock();
    outcome.surviving_bytes += size;
    outcome.surviving_large_bytes += size;
    if (is_watched) report_promotion(copy, size);
    enqueue_fields(object, copy, layout);
    return copy;
  }

  [[gnu::noinline]] bool open_block() {
    const std::lock_guard lock(evacuation_.lock);
    Nursery& nursery = evacuation_.spaces.nursery;
    nursery.keep_survivors({survivors_.start, cursor_});
    survivors_ =
        evacuation_.survivor_bytes < evacuation_.plan.survivor_capacity ? nursery.take_survivor_block() : Range{};
    evacuation_.survivor_bytes += survivors_.size();
    cursor_ = survivors_.start;
    has_room_ = survivors_.size() != 0;
    return has_room_;
  }

  // Most objects are a few words long, and two overlapping moves beat a call.
  [[gnu::always_inline]] static void copy_bytes(Address to, Address from, size_t size) {
    const auto copy_ends = [&](size_t half) {
      std::memcpy(as_pointer(to), as_pointer(from), half);
      std::memcpy(as_pointer(to + size - half), as_pointer(from + size - half), half);
    };
    if (size < 16) {
      if (size != 0) copy_ends(8);
    } else if (size <= 32) {
      copy_ends(16);
    } else if (size <= 64) {
      copy_ends(32);
    } else if (size <= 128) {
      copy_ends(64);
    } else {
      move_bytes(as_pointer(to), as_pointer(from), size);
    }
  }

  Evacuation& evacuation_;
  OldSpace& old_;
  OldAllocator& allocator_;
  Marker::Tracer* const tracer_;
  const Range young_;
  const Nursery::Age* const ages_;
  Range unscanned_;
  DelayLine<Address, tuning::cards_in_flight> cards_;
  std::vector<Root> found_;
  Address last_fetched_ = 0;
  Range last_large_;
  Range survivors_;  // The block being filled, up to `cursor_`.
  Address cursor_ = 0;
  bool has_room_ = true;
  std::vector<Address> remembered_;  // Cards that still refer to young objects.
  [[maybe_unused]] Padding padding_;
};

}  // namespace hunch::gc
