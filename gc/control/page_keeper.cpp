#include "gc/control/page_keeper.h"

#include <utility>

#include "base/os_memory.h"
#include "gc/spaces/pages.h"
#include "gc/tuning.h"
#include "gc/work/background_thread.h"

namespace hunch::gc {

using os::huge_page_size;

PageKeeper::PageKeeper(Range old_space, Range large_space)
    : old_space_(old_space),
      large_top_(large_space.start + huge_page_size),  // A program that allocates little needs no thread.
      dense_regions_(large_space),
      seen_large_top_(large_top_) {}

bool PageKeeper::give(const Orders& orders) {
  const std::lock_guard lock(mutex_);
  if (to_warm_.size() > tuning::most_ranges_to_warm) to_warm_.clear();  // The pauses have got there first.
  to_warm_.insert(to_warm_.end(), orders.to_warm.begin(), orders.to_warm.end());
  longest_fault_ = orders.longest_fault;
  const Address large_top = std::max(large_top_, orders.large_top & -huge_page_size);
  return std::exchange(large_top_, large_top) != large_top || !orders.to_warm.empty();
}

Clock::time_point PageKeeper::step() {
  std::unique_lock lock(mutex_);
  const Address large_top = large_top_;
  const Clock::duration longest_fault = longest_fault_;
  lock.unlock();
  choose_page_size(longest_fault);
  if (warm_some()) return BackgroundThread::at_once;
  return uses_small_pages_ ? BackgroundThread::when_woken : look_for_dense_regions(large_top);
}

void PageKeeper::choose_page_size(Clock::duration longest_fault) {
  const bool wants_small = huge_fault_time_ > longest_fault;
  if (std::exchange(uses_small_pages_, wants_small) == wants_small) return;
  wants_small ? avoid_huge_pages(old_space_) : prefer_huge_pages_after_first(old_space_);
}

// Returns false if there was nothing to warm.
bool PageKeeper::warm_some() {
  std::unique_lock lock(mutex_);
  if (to_warm_.empty()) return false;
  Range& range = to_warm_.front();
  const bool is_huge = !uses_small_pages_ && old_space_.contains(range.start);
  const Range piece{range.start,
                    std::min(align_up(range.start + 1, is_huge ? huge_page_size : tuning::warming_step), range.end)};
  range.start = piece.end;
  if (range.size() == 0) to_warm_.pop_front();
  lock.unlock();

  const Clock::time_point started = Clock::now();
  fault_in(piece);
  if (is_huge) huge_fault_time_ += (Clock::now() - started - huge_fault_time_) / 4;
  return true;
}

Clock::time_point PageKeeper::look_for_dense_regions(Address large_top) {
  const Clock::time_point now = Clock::now();
  if (std::exchange(seen_large_top_, large_top) != large_top) {
    look_wait_ = tuning::first_look_wait;
    next_look_ = std::min(next_look_, now + look_wait_);
  }
  if (now < next_look_) return next_look_;
  const DenseRegions::Finding finding = dense_regions_.look(large_top);
  if (finding == DenseRegions::Finding::Dense) look_wait_ = tuning::first_look_wait;
  if (finding != DenseRegions::Finding::NoneInWholePass) return BackgroundThread::at_once;
  next_look_ = look_wait_ < tuning::longest_look_wait ? now + look_wait_ : BackgroundThread::when_woken;
  look_wait_ *= 2;
  return next_look_;
}

}  // namespace hunch::gc
