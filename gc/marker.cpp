#include "gc/marker.h"

#include "gc/delay_line.h"
#include "gc/tuning.h"

namespace hunch::gc {
namespace {

// The program may be writing the slot. What it publishes there has its type and length already.
Address load(Address* slot) { return std::atomic_ref(*slot).load(std::memory_order_acquire); }

}  // namespace

Marker::Marker(Spaces& spaces)
    : spaces_(spaces),
      old_(spaces.old),
      large_range_(spaces.large.range()),
      changed_cards_(spaces.changed_cards),
      next_changed_card_(large_range_.end),
      large_top_(spaces.large.used_range().end),
      annexes_(spaces.annexes.snapshot()),
      traces_annexes_(!annexes_.entries().empty()) {
  old_.start_marking();
  spaces.large.start_marking();
}

void Marker::enter_pause() {
  large_top_ = spaces_.large.used_range().end;
  if (!traces_annexes_) return;
  last_outside_ = 0;
  if (spaces_.annexes.renew(annexes_)) {
    std::unordered_set<Annex*> remaining;
    for (const AnnexTable::Entry& entry : annexes_.entries()) {
      if (reached_annexes_.contains(entry.annex)) remaining.insert(entry.annex);
    }
    reached_annexes_ = std::move(remaining);
  }
  unopened_annexes_.assign(reached_annexes_.begin(), reached_annexes_.end());
}

void Marker::adopt(Address object, size_t size_in_bytes) {
  old_.mark_extent(object, size_in_bytes);
  adopted_bytes_ += size_in_bytes;
  if (traces_annexes_) note_annexes_of(object, layout_of(object));
}

bool Marker::drain(size_t effort_in_bytes) {
  for (size_t spent = 0; spent < effort_in_bytes && !is_drained();) {
    if (!pending_.empty()) {
      const size_t left = effort_in_bytes - spent;
      spent += traces_annexes_ ? scan_old_objects<true>(left) : scan_old_objects<false>(left);
    } else {
      spent += pending_slices_.empty() ? scan_changed_cards() : scan_slice();
    }
  }
  return is_drained();
}

bool Marker::is_drained() const {
  return pending_.empty() && pending_slices_.empty() && next_changed_card_ >= large_top_;
}

// Looking for annexes takes a test on each object and each reference, which a heap without any does not pay.
template <bool has_annexes>
size_t Marker::scan_old_objects(size_t effort_in_bytes) {
  DelayLine<Address, tuning::marked_objects_in_flight> fetching;
  size_t scanned = 0;
  for (;;) {
    while (!fetching.is_full() && !pending_.empty() && scanned < effort_in_bytes) {
      const Address object = pending_.pop();
      __builtin_prefetch(as_pointer(object));
      fetching.push(object);
    }
    if (fetching.empty()) break;
    const Address object = fetching.pop();
    const TypeLayout& layout = layout_of(object);
    const size_t size = size_of(object, layout);
    old_.mark_extent(object, size);
    scanned += size;
    for_each_slot(object, layout,
                  [&](Address* slot) __attribute__((always_inline)) { shade_as<has_annexes>(load(slot)); });
    if (has_annexes && may_reach_annex(layout)) note_annexes_of(object, layout);
  }
  traced_old_bytes_ += scanned;
  return scanned;
}

size_t Marker::scan_slice() {
  const auto [object, start] = pending_slices_.back();
  pending_slices_.pop_back();
  const TypeLayout& layout = layout_of(object);
  const Address end = extent_of(object).end;
  if (start == object) {
    if (!layout.references.empty()) scanned_large_.emplace(end, object);
    // It may be newer than the last pause, and its type newer than our copy of the table of annexes.
    if (traces_annexes_ && may_reach_annex(layout)) address_holders_.push_back(object);
    if (traces_annexes_) reach_annexes_of(object);
  }
  const bool is_sliced = (layout.flags & TypeLayout::has_components) && !layout.references.empty();
  const Range slice{start, is_sliced ? std::min(start + tuning::array_slice_size, end) : end};
  if (slice.end < end) pending_slices_.push_back({object, slice.end});
  scan_near(object, slice);
  traced_large_bytes_ += slice.size();
  return layout.references.empty() ? cache_line_size : slice.size();
}

// Comes last, when every marked object has been scanned. So a card that changes often is scanned seldom.
size_t Marker::scan_changed_cards() {
  const Address old_top = old_.used_range().end;
  if (next_changed_card_ >= old_top) next_changed_card_ = std::max(next_changed_card_, large_range_.start);
  const Address top = next_changed_card_ < old_top ? align_up(old_top, card_size) : large_top_;
  const Range stretch{next_changed_card_, std::min(next_changed_card_ + tuning::card_stretch_size, top)};
  size_t spent = tuning::card_stretch_size / card_size;
  changed_cards_.take_dirty_cards(stretch, [&](Range card) {
    scan_card(card);
    spent += card_size;
  });
  next_changed_card_ = stretch.end;
  return spent;
}

void Marker::scan_card(Range card) {
  if (old_.range().contains(card.start)) {
    old_.for_each_marked_object(card.start, [&](Address object) { scan_near(object, card); });
  } else if (const auto found = scanned_large_.upper_bound(card.start); found != scanned_large_.end()) {
    if (found->second < card.end) scan_near(found->second, card);
  }
}

void Marker::scan_near(Address object, Range window) {
  for_each_slot_near(object, window, [&](Address* slot) { shade(load(slot)); });
}

bool Marker::is_live(Address object) const {
  if (old_.range().contains(object)) return old_.is_marked(object);
  if (large_range_.contains(object)) return LargeSpace::is_marked(object);
  Annex* annex = annexes_.find(object);
  return annex == nullptr || reached_annexes_.contains(annex);
}

void Marker::note_annexes_of(Address object, const TypeLayout& layout) {
  if (layout.flags & TypeLayout::holds_addresses) address_holders_.push_back(object);
  reach_annexes_of(object);
}

void Marker::reach_annexes_of(Address object) {
  for_each_annex_slot(object, layout_of(object), [&](Address* slot) {
    const Address address = load(slot);
    if (address != 0 && !spaces_.tenured.contains(address)) reach_annex_at(address);
  });
}

[[gnu::noinline]] void Marker::reach_annex_at(Address address) {
  if (address == last_outside_) return;
  last_outside_ = address;
  Annex* annex = annexes_.find(address);
  if (annex != nullptr && reached_annexes_.insert(annex).second) unopened_annexes_.push_back(annex);
}

void Marker::shade_annex_roots() {
  for (const AnnexTable::Entry& entry : annexes_.entries()) {
    if (entry.annex->holds != 0) reach_annex_at(entry.range.start);
  }
  for (const Address object : address_holders_) reach_annexes_of(object);
}

Annex* Marker::take_reached_annex() {
  if (unopened_annexes_.empty()) return nullptr;
  Annex* annex = unopened_annexes_.back();
  unopened_annexes_.pop_back();
  return annex;
}

void Marker::set_annexes_reached() const {
  for (const AnnexTable::Entry& entry : annexes_.entries())
    entry.annex->is_reached = reached_annexes_.contains(entry.annex);
}

}  // namespace hunch::gc
