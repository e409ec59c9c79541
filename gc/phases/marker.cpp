#include "gc/phases/marker.h"

#include "gc/tuning.h"
#include "gc/work/delay_line.h"

namespace hunch::gc {

void Marker::Tracer::shade_other(Address value) {
  const Spaces& spaces = marker_.spaces_;
  if (spaces.large.range().contains(value)) {
    if (!spaces.large.mark(value)) return;
    LargeSpace::header_of(value).scanned_slices = 0;
    pending_.push(value);
  } else if (!spaces.nursery.range().contains(value)) {
    shade_address(value);
  } else if (marker_.traces_young(value) && marker_.mark_young(value)) {
    pending_.push(value);
  }
}

void Marker::Tracer::adopt(Address object, size_t size_in_bytes, Sharing sharing) {
  old_.mark_extent(object, size_in_bytes, sharing);
  adopted_bytes_ += size_in_bytes;
  if (may_reach_annex(layout_of(object))) note_annexes_of(object);
}

void Marker::Tracer::note_annexes_of(Address object) {
  if (!marker_.annexes_.are_traced()) return;
  const bool may_change = (layout_of(object).flags & TypeLayout::holds_addresses) != 0;
  if (may_change && marker_.scope_ == Scope::Tenured) marker_.annexes_.note_holder(object);
  shade_annexes_of(object);
}

template <Sharing sharing>
size_t Marker::Tracer::scan(size_t effort_in_bytes) {
  DelayLine<Address, tuning::marked_objects_in_flight> fetching;
  size_t scanned = 0;
  size_t elsewhere = 0;
  for (;;) {
    while (!fetching.is_full() && !pending_.empty() && scanned + elsewhere < effort_in_bytes) {
      const Address object = pending_.pop();
      __builtin_prefetch(as_pointer(object));
      fetching.push(object);
    }
    if (fetching.empty()) break;
    const Address object = fetching.pop();
    if (!old_range_.contains(object)) [[unlikely]] {
      elsewhere += marker_.spaces_.tenured.contains(object) ? scan_slice(object, sharing) : scan_young(object, sharing);
      continue;
    }
    const TypeLayout& layout = layout_of(object);
    const size_t size = size_of(object, layout);
    old_.mark_extent(object, size, sharing);
    scanned += size;
    for_each_slot(object, layout,
                  [&](Address* slot) __attribute__((always_inline)) { shade(load_word(slot), sharing); });
    if (may_reach_annex(layout)) [[unlikely]]
      note_annexes_of(object);
  }
  old_bytes_ += scanned;
  return scanned + elsewhere;
}

size_t Marker::Tracer::scan_young(Address object, Sharing sharing) {
  scan_near(object, extent_of(object), sharing);
  if (may_reach_annex(layout_of(object))) note_annexes_of(object);
  return size_of(object);
}

void Marker::Tracer::start_large(Address object) {
  const size_t chunk_size = LargeSpace::chunk_size_for(size_of(object));
  large_bytes_ += chunk_size;
  pinned_bytes_ += LargeSpace::header_of(object).is_pinned ? chunk_size : 0;
  if (may_reach_annex(layout_of(object))) note_annexes_of(object);
  if (layout_of(object).references.empty()) return;
  const std::lock_guard lock(marker_.large_lock_);
  marker_.scanned_large_.emplace(extent_of(object).end, object);
}

// The rest of an array goes under the slice's elements, which is where another worker would take from.
size_t Marker::Tracer::scan_slice(Address object, Sharing sharing) {
  const size_t index = LargeSpace::header_of(object).scanned_slices++;
  if (index == 0) start_large(object);
  const TypeLayout& layout = layout_of(object);
  const Address start = object + index * tuning::array_slice_size;
  const Address end = extent_of(object).end;
  const bool is_sliced = (layout.flags & TypeLayout::has_components) && !layout.references.empty();
  const Range slice{start, is_sliced ? std::min(start + tuning::array_slice_size, end) : end};
  if (slice.end < end) pending_.push(object);
  scan_near(object, slice, sharing);
  scanned_large_bytes_ += slice.size();
  return layout.references.empty() ? card_size : slice.size();
}

void Marker::Tracer::scan_card(Address start, Sharing sharing) {
  const Range card{start, start + card_size};
  if (old_range_.contains(start))
    return old_.for_each_marked_object(start, [&](Address object) { scan_near(object, card, sharing); });
  std::unique_lock lock(marker_.large_lock_);
  const auto found = marker_.scanned_large_.upper_bound(start);
  const Address object = found != marker_.scanned_large_.end() ? found->second : card.end;
  lock.unlock();
  if (object < card.end) scan_near(object, card, sharing);
}

void Marker::Tracer::scan_near(Address object, Range window, Sharing sharing) {
  for_each_slot_near(object, window, [&](Address* slot) { shade(load_word(slot), sharing); });
}

Marker::Marker(Spaces& spaces, Workers& workers, Scope scope)
    : spaces_(spaces), workers_(workers), scope_(scope), annexes_(spaces.annexes), changed_(spaces), shared_(workers) {
  if (scope == Scope::Whole || spaces.nursery.settled_bytes() != 0)
    young_marks_.resize(spaces.nursery.touched_bytes() / card_size);
  for (unsigned worker = 0; worker < workers.count(); ++worker) tracers_.emplace_back(*this);
  spaces.large.start_marking();
}

void Marker::enter_pause() {
  changed_.enter_pause();
  annexes_.enter_pause();
  for (Tracer& tracer : tracers_) tracer.memo_ = {};
}

bool Marker::drain(const Effort& effort) {
  spent_bytes_.store(0, std::memory_order_relaxed);
  for (auto helper = tracers_.begin() + 1; helper != tracers_.end(); ++helper) {
    while (!helper->pending_.empty()) shared_.give(helper->pending_);
  }
  work_alone(effort, tuning::least_to_share);
  while (!is_drained() && !effort.is_spent(spent_bytes_)) {
    if (effort.workers > 1 && workers_.advises_sharing()) {
      shared_.open();
      workers_.run(effort.workers, [&](unsigned worker) { work(worker, effort, Sharing::Shared); });
    } else {
      work_alone(effort, tuning::most_to_mark_alone);
    }
  }
  return is_drained();
}

void Marker::work_alone(const Effort& effort, size_t most_bytes) {
  Effort part = effort;
  part.bytes = std::min(effort.bytes, spent_bytes_ + most_bytes);
  shared_.open();
  work(0, part, Sharing::Alone);
}

// Changed cards come last, so that one which changes often is scanned seldom.
void Marker::work(unsigned worker, const Effort& effort, Sharing sharing) {
  if (!shared_.join(worker)) return;
  Tracer& tracer = tracers_[worker];
  while (!shared_.is_closed()) {
    const size_t spent = spent_bytes_.load(std::memory_order_relaxed);
    if (effort.is_spent(spent)) return shared_.close();
    if (!tracer.pending_.empty() || shared_.try_take(tracer.pending_)) {
      const size_t step = std::min(tuning::marking_step_size, effort.bytes - spent);
      spent_bytes_ +=
          sharing == Sharing::Shared ? tracer.scan<Sharing::Shared>(step) : tracer.scan<Sharing::Alone>(step);
      shared_.offer(tracer.pending_);
    } else if (const auto cards = changed_.take(effort.is_beside_program())) {
      for (const Address card : *cards) tracer.scan_card(card, sharing);
      spent_bytes_ += (cards->size + 1) * card_size;
    } else if (!shared_.take(tracer.pending_)) {
      return;
    }
  }
}

bool Marker::is_drained() const {
  return shared_.empty() && changed_.is_pass_done() &&
         std::ranges::all_of(tracers_, [](const Tracer& tracer) { return tracer.pending_.empty(); });
}

bool Marker::mark_young(Address object) {
  const size_t index = (object - header_size - spaces_.nursery.range().start) / 8;
  const std::atomic_ref word(young_marks_[index / 64]);
  const uint64_t bit = uint64_t{1} << (index % 64);
  return !(word.load(std::memory_order_relaxed) & bit) && !(word.fetch_or(bit) & bit);
}

bool Marker::is_other_live(Address object) const {
  if (spaces_.large.range().contains(object)) return spaces_.large.is_marked(object);
  if (!spaces_.nursery.range().contains(object)) return object == 0 || annexes_.is_reached(object);
  const size_t index = (object - header_size - spaces_.nursery.range().start) / 8;
  return !traces_young(object) || (young_marks_[index / 64] >> (index % 64) & 1) != 0;
}

void Marker::for_each_pending(FunctionRef<void(Address)> visit) const {
  for (const Tracer& tracer : tracers_) tracer.pending_.for_each(visit);
  shared_.for_each(visit);
}

size_t Marker::sum(size_t Tracer::* count) const {
  size_t total = 0;
  for (const Tracer& tracer : tracers_) total += tracer.*count;
  return total;
}

void Marker::finish() {
  annexes_.publish();
  spaces_.nursery.sweep_settled([this](Address object) { return is_other_live(object); });
  spaces_.reset_allocators();
  spaces_.old.finish_marking(live_old_bytes());
  spaces_.large.finish_marking(sum(&Tracer::large_bytes_), sum(&Tracer::pinned_bytes_));
}

}  // namespace hunch::gc
