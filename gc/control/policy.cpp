#include "gc/control/policy.h"

#include <algorithm>

#include "base/os_limits.h"
#include "base/os_memory.h"
#include "gc/spaces/nursery.h"
#include "gc/spaces/old_space.h"
#include "gc/tuning.h"

namespace hunch::gc {
namespace {

size_t default_limit() {
  const std::optional<size_t> container = os::container_memory_limit();
  if (!container || *container >= os::machine_memory()) return os::machine_memory();
  return std::max(*container - std::min(std::max(*container / 4, tuning::least_left_in_container), *container),
                  tuning::least_limit_in_container);
}

// The old and the large space each need addresses for all of the heap, and code and stacks need both addresses and
// memory.
size_t addressable_limit() {
  return std::min(os::address_space_limit().value_or(SIZE_MAX) / 4, os::mapping_limit() / 4 * 3);
}

size_t limit_for(size_t wanted_bytes) {
  return std::min(wanted_bytes != 0 ? std::min(wanted_bytes, 2 * os::machine_memory()) : default_limit(),
                  addressable_limit());
}

unsigned workers_for(const HeapOptions& options) {
  const auto processors = static_cast<unsigned>(os::processor_count());
  if (options.workers != 0) return std::min(options.workers, 4 * processors);
  if (options.stress) return 1;
  return options.is_server ? processors : std::min(processors, tuning::most_usual_workers);
}

}  // namespace

// Addresses cost nothing unless they are limited, so there are enough for the program to raise its limit.
Policy::Policy(const HeapOptions& options)
    : limit_(limit_for(options.limit_in_bytes)),
      highest_limit_(os::address_space_limit() ? limit_ : std::max(limit_, limit_for(os::machine_memory()))),
      workers_(workers_for(options)),
      pauses_(options, workers_),
      is_nursery_fixed_(options.nursery_in_bytes != 0),
      smallest_nursery_(is_nursery_fixed_ ? std::clamp(options.nursery_in_bytes, tuning::smallest_fixed_nursery,
                                                       tuning::largest_fixed_nursery)
                                          : std::clamp(limit_ / 16, Nursery::block_size, tuning::smallest_nursery)),
      largest_nursery_(smallest_nursery_),
      nursery_size_(smallest_nursery_) {
  if (options.stress) stress_budget_ = tuning::first_stress_budget;
  note_major({});
}

bool Policy::set_limit(size_t limit_in_bytes, size_t tenured_bytes) {
  const size_t limit = std::min(limit_for(limit_in_bytes), highest_limit_);
  if (limit < limit_ && limit < tenured_bytes + smallest_nursery_) return false;
  limit_ = limit;
  set_budgets(live_bytes_);
  return true;
}

size_t Policy::nursery_size() const { return is_nursery_fixed_ ? nursery_size_ : pauses_.bound_nursery(nursery_size_); }

size_t Policy::nursery_budget(size_t surviving_bytes) const {
  return stress_budget_.value_or(nursery_size() - std::min(surviving_bytes, nursery_size() / 2));
}

bool Policy::wants_major(size_t tenured_bytes) const {
  return tenured_bytes + native_pressure_ > major_threshold_ && (!defers_majors || tenured_bytes > limit_ / 2);
}

double Policy::major_nearness(size_t tenured_bytes) const {
  const size_t weight =
      std::clamp(tenured_bytes + native_pressure_, live_bytes_, std::max(major_threshold_, live_bytes_));
  if (weight >= major_threshold_) return 1;
  return static_cast<double>(weight - live_bytes_) / static_cast<double>(major_threshold_ - live_bytes_);
}

std::optional<std::chrono::milliseconds> Policy::time_to_next_major(size_t resident_bytes) const {
  if (resident_bytes < tuning::least_concurrent_size || stress_budget_) return std::nullopt;
  const std::chrono::milliseconds for_size(resident_bytes / tuning::bytes_for_each_millisecond);
  return (tuning::least_wait + for_size) * (1 << fruitless_timed_majors_);
}

bool Policy::start_marking(size_t tenured_bytes) {
  bytes_to_mark_ = tenured_bytes;
  weight_before_marking_ = tenured_bytes + native_pressure_;
  return stress_budget_ ? pauses_.is_concurrent() && draw(2) == 0 : pauses_.are_bounded();
}

size_t Policy::marking_debt(size_t tenured_bytes, size_t traced_bytes) {
  if (stress_budget_) return draw(2 * bytes_to_mark_ + 1);
  const size_t weight = tenured_bytes + native_pressure_;
  const size_t headroom = std::min(allowed_growth_, (limit_ - std::min(limit_, bytes_to_mark_)) / 2) + 1;
  major_threshold_ = weight + std::max(headroom / 256, nursery_size());
  const double share =
      static_cast<double>(weight - std::min(weight, weight_before_marking_)) / static_cast<double>(headroom);
  if (share >= tuning::overdue_growth) return SIZE_MAX;
  const auto expected = static_cast<size_t>(share * static_cast<double>(bytes_to_mark_));
  return expected - std::min(expected, traced_bytes);
}

// A busy program soon fills as much as it may grow by, unless its objects do not fit the gaps.
std::vector<size_t> Policy::sparse_regions(std::span<const uint32_t> live_bytes, Cause cause,
                                           size_t wasted_bytes) const {
  size_t live = 0;
  size_t free = 0;
  for (const size_t bytes : live_bytes) {
    live += bytes;
    free += bytes != 0 ? OldSpace::region_size - bytes : 0;
  }
  const bool misfits = wasted_bytes > live / 2 + tuning::tolerated_waste;
  const size_t usable = cause == Cause::Budget && !misfits ? 2 * allowed_growth_ : 0;
  if (free <= usable + live / 4 + 4 * tuning::tolerated_waste) return {};

  std::vector<size_t> regions;
  for (size_t region = 0; region < live_bytes.size(); ++region) {
    if (live_bytes[region] != 0 && live_bytes[region] <= OldSpace::region_size / 3 * 2) regions.push_back(region);
  }
  std::ranges::sort(regions, {}, [&](size_t region) { return std::pair(live_bytes[region], region); });
  size_t count = 0;
  for (size_t moved = 0; count < regions.size() && moved < tuning::most_to_defragment && free > usable; ++count) {
    moved += live_bytes[regions[count]];
    free -= OldSpace::region_size - live_bytes[regions[count]];
  }
  regions.resize(count);
  return regions;
}

void Policy::add_native_pressure(size_t size_in_bytes) { native_pressure_ += std::min(size_in_bytes, limit_); }

void Policy::note_minor(const MinorReport& report) {
  if (stress_budget_) return;
  if (report.surviving_large_bytes > std::max(report.large_bytes / 2, nursery_size() / 4))
    large_objects_die_young_ = false;
  if (direct_promotions_left_ != 0) {
    --direct_promotions_left_;
  } else if (report.aged_bytes > nursery_size() / 32 && report.surviving_aged_bytes > report.aged_bytes / 5 * 4) {
    direct_promotions_left_ = tuning::direct_promotions;
  }

  const double share = static_cast<double>(report.pause_nanoseconds) /
                       static_cast<double>(report.run_nanoseconds + report.pause_nanoseconds + 1);
  pause_share_ += (std::min(share, 4 * tuning::share_to_grow) - pause_share_) / 5;
  const size_t before = nursery_size_;
  // Large objects fill any nursery at once. Beside a small heap they can as cheaply die in a major collection.
  const bool is_filled_by_large =
      report.large_bytes > nursery_size_ / 2 && report.tenured_bytes < tuning::least_concurrent_size;
  if (pause_share_ < tuning::share_to_shrink || is_filled_by_large) {
    nursery_size_ = std::max(nursery_size_ / 2, smallest_nursery_);
  } else if (pause_share_ > tuning::share_to_grow && nursery_size() == nursery_size_) {
    nursery_size_ = std::min(nursery_size_ * 2, largest_nursery_);
  }
  if (nursery_size_ != before) pause_share_ = tuning::share_to_grow / 2;
}

void Policy::note_major(const MajorReport& report) {
  const size_t tenured_bytes = report.tenured_bytes;
  live_bytes_ = tenured_bytes - report.unproven_bytes;
  if (report.freed_large_bytes > allowed_growth_ / 2) large_objects_die_young_ = true;
  const bool was_fruitless = report.was_timed && report.freed_bytes < tenured_bytes / 8;
  fruitless_timed_majors_ = was_fruitless ? std::min(fruitless_timed_majors_ + 1, tuning::most_doublings) : 0;
  native_pressure_ = 0;
  set_budgets(tenured_bytes);
}

// Near the limit, collections come closer together and the nursery shrinks, so that the two fit under it together.
void Policy::set_budgets(size_t tenured_bytes) {
  const size_t room = limit_ - std::min(limit_, tenured_bytes);
  allowed_growth_ = std::min(tuning::least_growth + live_bytes_ / 3 * 2, std::max(room / 2, limit_ / 16));
  // The heap goes on growing during concurrent marking, which therefore starts sooner.
  const bool starts_early =
      pauses_.is_concurrent() && live_bytes_ + allowed_growth_ >= tuning::least_concurrent_size * 5 / 4;
  const size_t threshold = live_bytes_ + (starts_early ? allowed_growth_ / 4 * 3 : allowed_growth_);
  major_threshold_ = std::min(std::max(threshold, tenured_bytes + allowed_growth_ / 4), limit_);
  if (is_nursery_fixed_) return;
  const size_t scale = std::max(workers_ / 2, 1U);
  const size_t proportionate =
      std::min({scale * tuning::usual_nursery + live_bytes_ / 8, scale * tuning::largest_nursery, room / 8});
  largest_nursery_ = std::max(proportionate, smallest_nursery_);
  nursery_size_ = std::min(nursery_size_, largest_nursery_);
}

// Collections thin out as the program goes on, so that there are a few thousand however much it allocates, and so
// that verifying a large heap or a deep stack costs a bounded amount for each byte allocated.
void Policy::note_stress_collection(uint64_t allocated_bytes, size_t work_in_bytes) {
  const size_t typical =
      tuning::first_stress_budget + allocated_bytes / 256 + work_in_bytes * work_in_bytes / (16 * megabyte);
  large_objects_die_young_ = draw(2) == 0;
  stress_budget_ = align_up(std::min(typical / 2 + draw(typical), largest_nursery_), 8);
}

}  // namespace hunch::gc
