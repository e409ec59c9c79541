#include "gc/phases/compactor.h"

#include "base/move_bytes.h"
#include "gc/tuning.h"
#include "gc/work/delay_line.h"

namespace hunch::gc {

void Compactor::run(Mutator& mutator, LargeObjects large_objects) {
  spaces_.large.sweep(SIZE_MAX);
  RootVisitor roots = make_root_visitor(spaces_.tenured);
  spaces_.gather_all_but_tenured(mutator, roots, [&](Address object) { return marker_.is_live(object); });
  const std::vector<Address> owners = spaces_.find_owners(roots.interiors);
  std::vector<Address> pinned = spaces_.find_owners(roots.pins);
  std::erase(pinned, 0);
  plan(pinned);
  if (large_objects == LargeObjects::Move) large_moves_ = spaces_.large.plan_compaction(pinned);

  // A root may have been reported twice, so it is updated from the value it had then.
  for (const RootVisitor::Root& root : roots.references) *root.slot = new_address(root.value);
  for (size_t i = 0; i < owners.size(); ++i)
    *roots.interiors[i].slot = roots.interiors[i].value + (new_address(owners[i]) - owners[i]);
  spaces_.dirty_cards.clear(old_.used_range());
  spaces_.dirty_cards.clear(spaces_.large.used_range());
  update_large_objects();
  spaces_.large.compact(large_moves_);
  update_and_move_old_objects();
  finish();
  unsettle_nursery();
}

// Every card that refers to the nursery is dirty now, which settled objects otherwise lack.
void Compactor::unsettle_nursery() {
  if (spaces_.nursery.settled_bytes() == 0) return;
  spaces_.nursery.unsettle();
  spaces_.handles.for_each([](Handle& handle) { handle.record_store(); });
  spaces_.finalizables.sort_out_young(spaces_.nursery);
}

// The `pinned` objects, which ascend, stay, as do others that start on their cards.
void Compactor::plan(std::span<const Address> pinned) {
  auto pin = pinned.begin();
  Address next = old_.range().start;
  for (size_t card = 0, count = old_.used_cards(); card < count; ++card) {
    const Address card_end = old_.start_of(card + 1);
    const uint64_t live = old_.live_[card];
    if (pin == pinned.end() || *pin - header_size >= card_end) {
      destinations()[card] = next;
      next += OldSpace::bytes_in(live);
      continue;
    }
    while (pin != pinned.end() && *pin - header_size < card_end) ++pin;
    destinations()[card] = stays;
    // An object that reaches into this card from an earlier one takes up to a card's worth of the gap.
    const Address hole_start = align_up(next + card_size, card_size);
    if (hole_start < old_.start_of(card)) holes_.push_back({hole_start, old_.start_of(card)});
    next = card_end - size_t{8} * std::countl_zero(live);
  }
  planned_top_ = align_up(next, card_size);
}

// The future of any value that a reference slot can hold.
[[gnu::always_inline]] inline Address Compactor::new_address(Address object) const {
  if (!old_.range().contains(object)) return large_moves_.empty() ? object : new_large_address(object);
  const Address start = object - header_size;
  const size_t card = old_.card_of(start);
  if (destinations()[card] == stays) return object;
  const uint64_t live_before = old_.live_[card] & (OldSpace::bit_of(start) - 1);
  return destinations()[card] + OldSpace::bytes_in(live_before) + header_size;
}

Address Compactor::new_large_address(Address object) const {
  const auto move = std::ranges::lower_bound(large_moves_, object, {}, &LargeSpace::Moves::value_type::first);
  return move != large_moves_.end() && move->first == object ? move->second : object;
}

// `walk` is given a function to call with each object, and the part of it to update.
template <typename Walk>
void Compactor::update_slots(Walk&& walk) {
  const Range young = spaces_.nursery.range();
  DelayLine<Address*, tuning::slots_in_flight> slots;
  const auto update_next = [&] {
    Address* slot = slots.pop();
    *slot = new_address(*slot);
  };
  walk([&](Address object, Range window) {
    for_each_slot_near(object, window, [&](Address* slot) __attribute__((always_inline)) {
      const Address value = *slot;
      if (young.contains(value)) spaces_.dirty_cards.set(address_of(slot) + (new_address(object) - object));
      if (!spaces_.tenured.contains(value)) return;
      if (old_.range().contains(value)) {
        __builtin_prefetch(&old_.live_[old_.card_of(value)]);
        __builtin_prefetch(&destinations()[old_.card_of(value)]);
      }
      if (slots.is_full()) update_next();
      slots.push(slot);
    });
  });
  while (!slots.empty()) update_next();
}

void Compactor::update_large_objects() {
  std::vector<std::pair<Address, Range>> parts;
  spaces_.large.for_each_object([&](Address object) {
    const TypeLayout& layout = layout_of(object);
    if (layout.references.empty()) return;
    if (!(layout.flags & TypeLayout::has_components)) return parts.push_back({object, extent_of(object)});
    // No slot may be updated twice, so the parts hold whole elements.
    const size_t stride = layout.flags & TypeLayout::component_size_mask;
    const size_t step = tuning::compaction_stretch_size / stride * stride;
    const Range elements = elements_of(object, layout);
    for (Address start = elements.start; start < elements.end; start += step)
      parts.push_back({object, {start, start + step}});
  });
  std::atomic<size_t> next = 0;
  workers_.run(static_cast<unsigned>(parts.size() / 4 + 1), [&](unsigned) {
    update_slots([&](const auto& update) {
      for (size_t index; (index = next++) < parts.size();) update(parts[index].first, parts[index].second);
    });
  });
}

void Compactor::update_and_move_old_objects() {
  const Range used = old_.used_range();
  std::atomic<Address> next = used.start;
  std::atomic<Address> moved = used.start;
  workers_.run(static_cast<unsigned>(used.size() / tuning::compaction_stretch_size / 4 + 1), [&](unsigned) {
    for (Address start; (start = next.fetch_add(tuning::compaction_stretch_size)) < used.end;) {
      const Range stretch{start, std::min(start + tuning::compaction_stretch_size, used.end)};
      update_fields(stretch);
      const Address needed = std::min(start, highest_destination(stretch));
      workers_.idle_until([&] { return moved >= needed; });
      move(stretch);
      workers_.idle_until([&] { return moved == start; });
      moved = stretch.end;
    }
  });
}

// Of the bytes that leave it. Those at and after a pinned object stay inside.
Address Compactor::highest_destination(Range stretch) const {
  const Address first = destinations()[old_.card_of(stretch.start)];
  return first == stays ? stretch.start : first + stretch.size() + large_object_size;
}

void Compactor::update_fields(Range stretch) {
  update_slots([&](const auto& update) {
    for (size_t card = old_.card_of(stretch.start); card < old_.card_of(stretch.end); ++card) {
      OldSpace::for_each_start(old_.start_of(card), old_.starts_[card] & old_.live_[card],
                               [&](Address object) { update(object, everywhere); });
    }
  });
}

// Neighbours move together. Another worker may be filling the first and the last card that they go to.
void Compactor::move(Range stretch) {
  Range run;
  Address run_destination = 0;
  const auto move_run = [&] {
    if (run_destination != run.start) move_bytes(as_pointer(run_destination), as_pointer(run.start), run.size());
  };
  size_t new_card = 0;
  uint64_t new_starts = 0;
  const auto add_starts = [&] {
    if (new_starts != 0) std::atomic_ref(old_.starts_[new_card]).fetch_or(std::exchange(new_starts, 0));
  };
  for (size_t card = old_.card_of(stretch.start); card < old_.card_of(stretch.end); ++card) {
    const uint64_t starts = std::exchange(old_.starts_[card], 0) & old_.live_[card];
    OldSpace::for_each_start(old_.start_of(card), starts, [&](Address object) {
      const Range extent = extent_of(object);
      const Address destination = new_address(object) - header_size;
      if (extent.start != run.end || destination != run_destination + run.size()) {
        move_run();
        run.start = extent.start;
        run_destination = destination;
      }
      run.end = extent.end;
      if (old_.card_of(destination) != new_card) add_starts();
      new_card = old_.card_of(destination);
      new_starts |= OldSpace::bit_of(destination);
    });
  }
  move_run();
  add_starts();
}

// What is lost around pinned objects counts as used.
void Compactor::finish() {
  std::fill_n(old_.live_, old_.used_cards(), 0);
  std::fill_n(destinations(), old_.used_cards(), 0);
  old_.unswept_ = {};
  old_.live_by_region_.clear();
  old_.lower_top(planned_top_);
  for (const Range& hole : holes_) old_.add_hole(hole);
  old_.used_bytes_ = old_.used_range().size() - old_.free_.free_bytes();
}

}  // namespace hunch::gc
