#include "gc/policy.h"

#include <unistd.h>

#include <algorithm>

#include "base/os_limits.h"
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

// Ageing costs a second copy, which is wasted when few objects die between the two. Then this many collections promote
// all that survives, before one looks again.
constexpr int direct_promotions = 7;

// Between major collections the tenured spaces may grow by this, and by two thirds of what was alive.
constexpr size_t least_growth = 8 * megabyte;

constexpr size_t first_stress_budget = 16;

size_t physical_memory() { return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize(); }

// In a container the heap leaves a quarter for everything else, as .NET's does.
size_t default_limit() {
  const std::optional<size_t> container = os::container_memory_limit();
  if (!container || *container >= physical_memory()) return physical_memory();
  return std::max(*container / 4 * 3, 20 * megabyte);
}

}  // namespace

Policy::Policy(const HeapOptions& options)
    : limit_(options.limit_in_bytes != 0 ? std::min(options.limit_in_bytes, 2 * physical_memory()) : default_limit()),
      is_nursery_fixed_(options.nursery_in_bytes != 0),
      smallest_nursery_(is_nursery_fixed_ ? std::clamp(options.nursery_in_bytes, 64 * kilobyte, largest_fixed_nursery)
                                          : std::clamp(limit_ / 8, Nursery::block_size, smallest_nursery)),
      largest_nursery_(smallest_nursery_),
      nursery_size_(smallest_nursery_) {
  if (options.stress) stress_budget_ = first_stress_budget;
  note_major(0, 0);
}

size_t Policy::nursery_budget(size_t surviving_bytes) const {
  return stress_budget_.value_or(nursery_size_ - std::min(surviving_bytes, nursery_size_ / 2));
}

Collection Policy::choose_collection() {
  if (!stress_budget_) return Collection::Minor;
  const auto draw = random_() % 16;
  if (draw == 0) return Collection::Major;
  return draw <= 2 ? Collection::Compacting : Collection::Minor;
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
  if (pause_share_ > share_to_grow) nursery_size_ = std::min(nursery_size_ * 2, largest_nursery_);
  if (pause_share_ < share_to_shrink) nursery_size_ = std::max(nursery_size_ / 2, smallest_nursery_);
  if (nursery_size_ != before) pause_share_ = share_to_grow / 2;
}

void Policy::note_major(size_t tenured_bytes, size_t freed_large_bytes) {
  if (freed_large_bytes > allowed_growth_ / 2) large_objects_die_young_ = true;
  allowed_growth_ = least_growth + tenured_bytes / 3 * 2;
  major_threshold_ = std::min(tenured_bytes + allowed_growth_, limit_);
  native_pressure_ = 0;
  if (is_nursery_fixed_) return;
  const size_t proportionate = std::min({usual_nursery + tenured_bytes / 8, largest_nursery, limit_ / 8});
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
