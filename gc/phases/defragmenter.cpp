#include "gc/phases/defragmenter.h"

#include <cstring>

#include "gc/tuning.h"

namespace hunch::gc {
namespace {

constexpr uint32_t none = UINT32_MAX;
constexpr size_t stretches_in_region = OldSpace::region_size / tuning::stretch_size;

}  // namespace

Defragmenter::Defragmenter(Spaces& spaces, std::vector<size_t> regions)
    : spaces_(spaces), changed_(spaces), unread_(spaces.old.used_range()) {
  first_stretch_.assign(std::ranges::max(regions) + 1, none);
  spaces.reset_allocators();
  for (const size_t region : regions) {
    spaces.old.withhold(region);
    first_stretch_[region] = static_cast<uint32_t>(stretches_.size());
    for (size_t i = 0; i < stretches_in_region; ++i) {
      const Address start = unread_.start + region * OldSpace::region_size + i * tuning::stretch_size;
      stretches_.push_back({.range = {start, start + tuning::stretch_size}, .cards = {}});
    }
  }
  spaces.large.for_each_object([&](Address object) { large_objects_.push_back(object); });
}

// Takes any value that a reference slot can hold.
const Defragmenter::Stretch* Defragmenter::stretch_of(Address object) const {
  const size_t offset = object - header_size - spaces_.old.range().start;
  const size_t region = offset / OldSpace::region_size;
  if (region >= first_stretch_.size() || first_stretch_[region] == none) return nullptr;
  return &stretches_[first_stretch_[region] + offset / tuning::stretch_size % stretches_in_region];
}

void Defragmenter::note(Address* slot) {
  Stretch* stretch = stretch_of(load_word(slot));
  if (stretch == nullptr || stretch->state != State::Waiting) return;
  const Address card = address_of(slot) & -card_size;
  if (!stretch->cards.empty() && stretch->cards.back() == card) return;
  stretch->cards.push_back(card);
  if (stretch->cards.size() > tuning::most_cards_for_stretch) *stretch = {stretch->range, State::Stays, {}};
}

bool Defragmenter::search(const Effort& effort) {
  for (size_t spent = 0; !effort.is_spent(spent);) {
    if (!has_read_heap()) {
      spent += read_some();
      if (has_read_heap()) changed_.start_pass();
    } else if (const auto cards = changed_.take(effort.is_beside_program())) {
      for (const Address card : *cards) read_card(card, effort.is_beside_program());
      spent += (cards->size + 1) * card_size;
    } else if (!effort.is_beside_program() && !postponed_cards_.empty()) {
      read_card(postponed_cards_.back(), false);
      postponed_cards_.pop_back();
      spent += card_size;
    } else {
      return true;
    }
  }
  return false;
}

size_t Defragmenter::read_some() {
  const auto note_slot = [this](Address* slot) { note(slot); };
  if (unread_.size() != 0) {
    const Range cards{unread_.start, std::min(unread_.start + tuning::marking_step_size, unread_.end)};
    spaces_.old.for_each_object(cards, [&](Address object) { for_each_slot(object, layout_of(object), note_slot); });
    unread_.start = cards.end;
    return cards.size();
  }
  const Address object = large_objects_[unread_large_];
  const Range slice{object + read_in_large_, object + read_in_large_ + tuning::array_slice_size};
  for_each_slot_near(object, slice, note_slot);
  read_in_large_ += slice.size();
  const TypeLayout& layout = layout_of(object);
  if (slice.end >= extent_of(object).end || layout.references.empty() || !(layout.flags & TypeLayout::has_components)) {
    ++unread_large_;
    read_in_large_ = 0;
  }
  return slice.size();
}

void Defragmenter::read_card(Address start, bool is_beside_program) {
  const auto note_slot = [this](Address* slot) { note(slot); };
  if (!is_beside_program || spaces_.old.range().contains(start)) return for_each_slot_on(start, note_slot);
  const auto after = std::ranges::lower_bound(large_objects_, start + card_size);
  if (after != large_objects_.begin() && extent_of(after[-1]).end > start)
    return for_each_slot_near(after[-1], {start, start + card_size}, note_slot);
  postponed_cards_.push_back(start);
}

void Defragmenter::for_each_slot_on(Address card_start, const auto& visit) {
  const Range card{card_start, card_start + card_size};
  const auto visit_object = [&](Address object) { for_each_slot_near(object, card, visit); };
  if (!spaces_.old.range().contains(card_start)) {
    if (const Address object = spaces_.large.object_containing(card_start)) visit_object(object);
    return;
  }
  const Address first = spaces_.old.object_containing(card_start);
  if (first != 0 && first - header_size < card_start) visit_object(first);
  spaces_.old.for_each_object(card, visit_object);
}

size_t Defragmenter::evacuate(Mutator& mutator, const Effort& effort) {
  start_pass();
  if (!search({.deadline = effort.deadline})) return 0;
  RootVisitor roots = make_root_visitor(spaces_.old.range());
  spaces_.gather_all_but_tenured(mutator, roots, [](Address) { return true; });
  const std::vector<Address> owners = spaces_.find_owners(roots.interiors);
  for (const Address object : spaces_.find_owners(roots.pins)) {
    Stretch* stretch = stretch_of(object);
    if (stretch != nullptr && stretch->state == State::Waiting) stretch->state = State::Stays;
  }

  const size_t first = next_stretch_;
  const std::span<Stretch> batch = choose_batch(effort.bytes);
  std::vector<Address> copies;
  size_t moved_bytes = 0;
  for (Stretch& stretch : batch) moved_bytes += stretch.state == State::Moving ? move_objects(stretch, copies) : 0;
  spaces_.allocators[0].settle();

  for (const RootVisitor::Root& root : roots.references) *root.slot = new_address(root.value);
  for (size_t i = 0; i < owners.size(); ++i)
    *roots.interiors[i].slot = roots.interiors[i].value + (new_address(owners[i]) - owners[i]);
  for (const Address copy : copies) {
    for_each_slot(copy, layout_of(copy), [&](Address* slot) {
      update(slot);
      note(slot);
      if (spaces_.nursery.range().contains(*slot)) spaces_.dirty_cards.set(address_of(slot));
    });
  }
  for (Stretch& stretch : batch) {
    const std::vector<Address> cards = std::exchange(stretch.cards, {});
    for (size_t i = 0; i < cards.size(); ++i) {
      const Address soon = cards[std::min(i + tuning::cards_in_flight, cards.size() - 1)];
      for (Address line = soon; line < soon + card_size; line += cache_line_size) __builtin_prefetch(as_pointer(line));
      for_each_slot_on(cards[i], [&](Address* slot) { update(slot); });
    }
  }
  for (Stretch& stretch : batch) stretch.state = stretch.state == State::Moving ? State::Moved : stretch.state;
  vacate(first - first % stretches_in_region, next_stretch_ - next_stretch_ % stretches_in_region);
  return moved_bytes;
}

// It has one stretch at least. If the system refuses the memory to copy it to, none of the rest moves.
std::span<Defragmenter::Stretch> Defragmenter::choose_batch(size_t most_bytes) {
  const size_t first = next_stretch_;
  size_t cost = 0;
  do {
    Stretch& stretch = stretches_[next_stretch_++];
    if (stretch.state != State::Waiting) continue;
    stretch.state = State::Moving;
    cost += stretch.cards.size() * card_size + tuning::stretch_size;
  } while (!is_done() && cost + stretches_[next_stretch_].cards.size() * card_size < most_bytes);

  if (!spaces_.commit_ahead((next_stretch_ - first) * tuning::stretch_size + large_object_size, 0)) {
    for (next_stretch_ = first; !is_done(); ++next_stretch_) stretches_[next_stretch_].state = State::Stays;
    return {};
  }
  return std::span(stretches_).subspan(first, next_stretch_ - first);
}

size_t Defragmenter::move_objects(Stretch& stretch, std::vector<Address>& copies) {
  size_t moved_bytes = 0;
  spaces_.old.for_each_object(stretch.range, [&](Address object) {
    const size_t size = size_of(object);
    const Address start = spaces_.allocators[0].allocate(size);
    std::memcpy(as_pointer(start), as_pointer(object - header_size), size);
    spaces_.old.add_object(start);
    type_word(object) = copies.emplace_back(start + header_size) | forwarded_bit;
    moved_bytes += size;
  });
  spaces_.old.remove_objects(stretch.range, moved_bytes);
  return moved_bytes;
}

Address Defragmenter::new_address(Address object) const {
  const Stretch* stretch = stretch_of(object);
  return stretch != nullptr && stretch->state == State::Moving ? type_word(object) - forwarded_bit : object;
}

void Defragmenter::update(Address* slot) {
  if (const Address moved = new_address(*slot); moved != *slot) *slot = moved;
}

// The stretches make up whole regions, which go back together so that their huge pages do.
void Defragmenter::vacate(size_t first, size_t end) {
  for (size_t i = first; i < end; ++i) {
    if (stretches_[i].state != State::Moved) continue;
    Range range = stretches_[i].range;
    const Address from_before = spaces_.old.object_containing(range.start);
    if (from_before != 0) range.start = std::min(extent_of(from_before).end, range.end);
    if (!vacated_.empty() && vacated_.back().end == range.start) {
      vacated_.back().end = range.end;
    } else {
      vacated_.push_back(range);
    }
  }
}

bool Defragmenter::would_find(Address slot, Address value) const {
  const Stretch* stretch = stretch_of(value);
  if (stretch == nullptr || stretch->state == State::Stays || !has_read_heap()) return true;
  const Address card = slot & -card_size;
  return spaces_.changed_cards.is_set(card) || std::ranges::count(stretch->cards, card) != 0 ||
         std::ranges::count(postponed_cards_, card) != 0;
}

}  // namespace hunch::gc
