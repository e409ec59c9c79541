#include "gc/policy.h"

#include <algorithm>

#include "base/os_limits.h"
#include "base/os_memory.h"
#include "gc/marker.h"
#include "gc/nursery.h"

namespace hunch::gc {
namespace {

// A small nursery stays in cache, and a large one gives objects time to die. It starts small, and doubles while minor
// collections take a noticeable share of the time. It may be larger beside a large heap, where it is a small part of
// the whole.
constexpr size_t smallest_nursery = 4 * megabyte;
constexpr size_t usual_nursery = 16 * megabyte;
constexpr size_t largest_nursery = 64 * megabyte;
constexpr size_t largest_fixed_nursery = 512 * megabyte;
constexpr double share_to_grow = 0.04;
constexpr double share_to_shrink = 0.004;

// What a pause promotes sets its length, and how much it must mark. So beside a large heap the nursery does not grow if
// that would have a pause promote more than this, and shrinks if one does.
constexpr size_t most_promotion = 10 * megabyte;

// Ageing costs a second copy, which is wasted when few objects die between the two. Then this many collections promote
// all that survives, before one looks again.
constexpr int direct_promotions = 7;

// Between major collections the tenured spaces may grow by this, and by two thirds of what was alive.
constexpr size_t least_growth = 8 * megabyte;

// A heap smaller than this is marked in a few milliseconds, and is not worth a thread or a timer.
constexpr size_t least_concurrent_size = 32 * megabyte;

// A pause tries to finish the trace with this much effort, and with twice as much for each try that has failed. So it
// ends even if the program changes the heap faster than the marker can follow.
constexpr size_t first_finishing_effort = 2 * megabyte;

// The wait for a timed major collection. It doubles after each that frees little.
constexpr std::chrono::milliseconds least_wait(4000);
constexpr size_t bytes_for_each_millisecond = 100 * kilobyte;
constexpr int most_doublings = 6;

constexpr size_t first_stress_budget = 16;

// In a container the heap leaves a quarter for everything else, as .NET's does, and at least what a small program
// needs.
size_t default_limit() {
  const std::optional<size_t> container = os::container_memory_limit();
  if (!container || *container >= os::machine_memory()) return os::machine_memory();
  return std::max(*container - std::min(std::max(*container / 4, 40 * megabyte), *container), 20 * megabyte);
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
      smallest_nursery_(is_nursery_fixed_ ? std::clamp(options.nursery_in_bytes, 64 * kilobyte, largest_fixed_nursery)
                                          : std::clamp(limit_ / 16, Nursery::block_size, smallest_nursery)),
      largest_nursery_(smallest_nursery_),
      nursery_size_(smallest_nursery_),
      is_concurrent_(options.is_concurrent) {
  if (options.stress) stress_budget_ = first_stress_budget;
  note_major({});
}

size_t Policy::nursery_budget(size_t surviving_bytes) const {
  return stress_budget_.value_or(nursery_size_ - std::min(surviving_bytes, nursery_size_ / 2));
}

std::optional<std::chrono::milliseconds> Policy::time_to_next_major(size_t resident_bytes) const {
  if (resident_bytes < least_concurrent_size || stress_budget_) return std::nullopt;
  const std::chrono::milliseconds for_size(resident_bytes / bytes_for_each_millisecond);
  return (least_wait + for_size) * (1 << fruitless_timed_majors_);
}

bool Policy::start_marking(size_t tenured_bytes) {
  bytes_to_mark_ = tenured_bytes;
  weight_before_marking_ = tenured_bytes + native_pressure_;
  finishing_attempts_ = 0;
  return is_concurrent_ && (stress_budget_ ? random_() % 2 == 0 : tenured_bytes >= least_concurrent_size);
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
  return first_finishing_effort << std::min(failures, 32);
}

void Policy::add_native_pressure(size_t size_in_bytes) { native_pressure_ += std::min(size_in_bytes, limit_); }

void Policy::note_minor(const MinorReport& report) {
  if (stress_budget_) return;
  if (report.surviving_large_bytes > std::max(report.large_bytes / 2, nursery_size_ / 4))
    large_objects_die_young_ = false;
  if (direct_promotions_left_ != 0) {
    --direct_promotions_left_;
  } else if (report.aged_bytes > nursery_size_ / 32 && report.surviving_aged_bytes > report.aged_bytes / 5 * 4) {
    direct_promotions_left_ = direct_promotions;
  }

  const double share = static_cast<double>(report.pause_nanoseconds) /
                       static_cast<double>(report.run_nanoseconds + report.pause_nanoseconds + 1);
  pause_share_ += (std::min(share, 4 * share_to_grow) - pause_share_) / 5;
  const size_t before = nursery_size_;
  const bool bounds_pauses = is_concurrent_ && report.tenured_bytes >= least_concurrent_size;
  const size_t promotion = bounds_pauses ? report.promoted_bytes : 0;
  if (pause_share_ < share_to_shrink || promotion > most_promotion) {
    nursery_size_ = std::max(nursery_size_ / 2, smallest_nursery_);
  } else if (pause_share_ > share_to_grow && 2 * promotion <= most_promotion) {
    nursery_size_ = std::min(nursery_size_ * 2, largest_nursery_);
  }
  if (nursery_size_ != before) pause_share_ = share_to_grow / 2;
}

void Policy::note_major(const MajorReport& report) {
  const size_t tenured_bytes = report.tenured_bytes;
  const size_t live_bytes = tenured_bytes - report.unproven_bytes;
  if (report.freed_large_bytes > allowed_growth_ / 2) large_objects_die_young_ = true;
  const bool was_fruitless = report.was_timed && report.freed_bytes < tenured_bytes / 8;
  fruitless_timed_majors_ = was_fruitless ? std::min(fruitless_timed_majors_ + 1, most_doublings) : 0;

  // Near the limit, collections come closer together and the nursery shrinks, so that the two fit under it together.
  const size_t room = limit_ - std::min(limit_, tenured_bytes);
  allowed_growth_ = std::min(least_growth + live_bytes / 3 * 2, std::max(room / 2, limit_ / 16));
  // The heap goes on growing during concurrent marking, which therefore starts sooner.
  const bool starts_early = is_concurrent_ && live_bytes + allowed_growth_ >= least_concurrent_size * 5 / 4;
  const size_t threshold = live_bytes + (starts_early ? allowed_growth_ / 4 * 3 : allowed_growth_);
  major_threshold_ = std::min(std::max(threshold, tenured_bytes + allowed_growth_ / 4), limit_);
  native_pressure_ = 0;
  if (is_nursery_fixed_) return;
  const size_t proportionate = std::min({usual_nursery + live_bytes / 8, largest_nursery, room / 8});
  largest_nursery_ = std::max(proportionate, smallest_nursery_);
  nursery_size_ = std::min(nursery_size_, largest_nursery_);
}

// Collections thin out as the program goes on, so that there are a few thousand however much it allocates, and so
// that verifying a large heap or a deep stack costs a bounded amount for each byte allocated.
void Policy::note_stress_collection(uint64_t allocated_bytes, size_t work_in_bytes) {
  const size_t typical = first_stress_budget + allocated_bytes / 256 + work_in_bytes * work_in_bytes / (16 * megabyte);
  large_objects_die_young_ = random_() % 2 == 0;
  stress_budget_ = align_up(std::min(typical / 2 + random_() % typical, largest_nursery_), 8);
}

}  // namespace hunch::gc
