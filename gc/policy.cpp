#include "gc/policy.h"

#include <algorithm>

#include "base/os_limits.h"
#include "base/os_memory.h"
#include "gc/marker.h"
#include "gc/nursery.h"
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

}  // namespace

Policy::Policy(const HeapOptions& options)
    : limit_(std::min(
          options.limit_in_bytes != 0 ? std::min(options.limit_in_bytes, 2 * os::machine_memory()) : default_limit(),
          addressable_limit())),
      is_nursery_fixed_(options.nursery_in_bytes != 0),
      smallest_nursery_(is_nursery_fixed_ ? std::clamp(options.nursery_in_bytes, tuning::smallest_fixed_nursery,
                                                       tuning::largest_fixed_nursery)
                                          : std::clamp(limit_ / 16, Nursery::block_size, tuning::smallest_nursery)),
      largest_nursery_(smallest_nursery_),
      nursery_size_(smallest_nursery_),
      is_concurrent_(options.is_concurrent) {
  if (options.stress) stress_budget_ = tuning::first_stress_budget;
  note_major({});
}

size_t Policy::nursery_budget(size_t surviving_bytes) const {
  return stress_budget_.value_or(nursery_size_ - std::min(surviving_bytes, nursery_size_ / 2));
}

std::optional<std::chrono::milliseconds> Policy::time_to_next_major(size_t resident_bytes) const {
  if (resident_bytes < tuning::least_concurrent_size || stress_budget_) return std::nullopt;
  const std::chrono::milliseconds for_size(resident_bytes / tuning::bytes_for_each_millisecond);
  return (tuning::least_wait + for_size) * (1 << fruitless_timed_majors_);
}

bool Policy::start_marking(size_t tenured_bytes) {
  bytes_to_mark_ = tenured_bytes;
  weight_before_marking_ = tenured_bytes + native_pressure_;
  finishing_attempts_ = 0;
  return is_concurrent_ && (stress_budget_ ? random_() % 2 == 0 : tenured_bytes >= tuning::least_concurrent_size);
}

size_t Policy::marking_debt(size_t tenured_bytes, size_t traced_bytes) {
  if (stress_budget_) return random_() % (2 * bytes_to_mark_ + 1);
  const size_t weight = tenured_bytes + native_pressure_;
  const size_t headroom = std::min(allowed_growth_, (limit_ - std::min(limit_, bytes_to_mark_)) / 2) + 1;
  major_threshold_ = weight + std::max(headroom / 16, nursery_size_);
  const size_t growth = weight - std::min(weight, weight_before_marking_);
  if (growth >= headroom) return Marker::unlimited;
  const double share = static_cast<double>(growth) / static_cast<double>(headroom);
  const auto expected = static_cast<size_t>(share * static_cast<double>(bytes_to_mark_));
  return expected - std::min(expected, traced_bytes);
}

// Under stress, the first try only shades the roots.
size_t Policy::finishing_effort() {
  const int failures = finishing_attempts_++;
  if (stress_budget_) return failures == 0 ? 0 : Marker::unlimited;
  return tuning::first_finishing_effort << std::min(failures, 32);
}

void Policy::add_native_pressure(size_t size_in_bytes) { native_pressure_ += std::min(size_in_bytes, limit_); }

void Policy::note_minor(const MinorReport& report) {
  if (stress_budget_) return;
  if (report.surviving_large_bytes > std::max(report.large_bytes / 2, nursery_size_ / 4))
    large_objects_die_young_ = false;
  if (direct_promotions_left_ != 0) {
    --direct_promotions_left_;
  } else if (report.aged_bytes > nursery_size_ / 32 && report.surviving_aged_bytes > report.aged_bytes / 5 * 4) {
    direct_promotions_left_ = tuning::direct_promotions;
  }

  const double share = static_cast<double>(report.pause_nanoseconds) /
                       static_cast<double>(report.run_nanoseconds + report.pause_nanoseconds + 1);
  pause_share_ += (std::min(share, 4 * tuning::share_to_grow) - pause_share_) / 5;
  const size_t before = nursery_size_;
  const bool bounds_pauses = is_concurrent_ && report.tenured_bytes >= tuning::least_concurrent_size;
  const size_t promotion = bounds_pauses ? report.promoted_bytes : 0;
  // Large objects fill any nursery at once. Beside a small heap they can as cheaply die in a major collection.
  const bool is_filled_by_large =
      report.large_bytes > nursery_size_ / 2 && report.tenured_bytes < tuning::least_concurrent_size;
  if (pause_share_ < tuning::share_to_shrink || is_filled_by_large || promotion > tuning::most_promotion) {
    nursery_size_ = std::max(nursery_size_ / 2, smallest_nursery_);
  } else if (pause_share_ > tuning::share_to_grow && 2 * promotion <= tuning::most_promotion) {
    nursery_size_ = std::min(nursery_size_ * 2, largest_nursery_);
  }
  if (nursery_size_ != before) pause_share_ = tuning::share_to_grow / 2;
}

void Policy::note_major(const MajorReport& report) {
  const size_t tenured_bytes = report.tenured_bytes;
  const size_t live_bytes = tenured_bytes - report.unproven_bytes;
  if (report.freed_large_bytes > allowed_growth_ / 2) large_objects_die_young_ = true;
  const bool was_fruitless = report.was_timed && report.freed_bytes < tenured_bytes / 8;
  fruitless_timed_majors_ = was_fruitless ? std::min(fruitless_timed_majors_ + 1, tuning::most_doublings) : 0;

  // Near the limit, collections come closer together and the nursery shrinks, so that the two fit under it together.
  const size_t room = limit_ - std::min(limit_, tenured_bytes);
  allowed_growth_ = std::min(tuning::least_growth + live_bytes / 3 * 2, std::max(room / 2, limit_ / 16));
  // The heap goes on growing during concurrent marking, which therefore starts sooner.
  const bool starts_early = is_concurrent_ && live_bytes + allowed_growth_ >= tuning::least_concurrent_size * 5 / 4;
  const size_t threshold = live_bytes + (starts_early ? allowed_growth_ / 4 * 3 : allowed_growth_);
  major_threshold_ = std::min(std::max(threshold, tenured_bytes + allowed_growth_ / 4), limit_);
  native_pressure_ = 0;
  if (is_nursery_fixed_) return;
  const size_t proportionate = std::min({tuning::usual_nursery + live_bytes / 8, tuning::largest_nursery, room / 8});
  largest_nursery_ = std::max(proportionate, smallest_nursery_);
  nursery_size_ = std::min(nursery_size_, largest_nursery_);
}

// Collections thin out as the program goes on, so that there are a few thousand however much it allocates, and so
// that verifying a large heap or a deep stack costs a bounded amount for each byte allocated.
void Policy::note_stress_collection(uint64_t allocated_bytes, size_t work_in_bytes) {
  const size_t typical =
      tuning::first_stress_budget + allocated_bytes / 256 + work_in_bytes * work_in_bytes / (16 * megabyte);
  large_objects_die_young_ = random_() % 2 == 0;
  stress_budget_ = align_up(std::min(typical / 2 + random_() % typical, largest_nursery_), 8);
}

}  // namespace hunch::gc
