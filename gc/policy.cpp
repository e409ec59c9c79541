#include "gc/policy.h"

#include <unistd.h>

#include <algorithm>

#include "base/os_limits.h"
#include "gc/nursery.h"

namespace hunch::gc {
namespace {

// A small nursery stays in cache, and a large one gives objects time to die. It starts small, and doubles while minor
// collections take a noticeable share of the time.
constexpr size_t smallest_nursery = 4 * megabyte;
constexpr size_t largest_nursery = 64 * megabyte;
constexpr size_t largest_fixed_nursery = 512 * megabyte;
constexpr double share_to_grow = 0.04;
constexpr double share_to_shrink = 0.004;

// The tenured spaces may double between major collections, or grow by this much if that is more.
constexpr size_t least_growth = 32 * megabyte;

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
      stress_(options.stress) {
  if (options.nursery_in_bytes != 0) {
    smallest_nursery_ = largest_nursery_ = std::clamp(options.nursery_in_bytes, 64 * kilobyte, largest_fixed_nursery);
  } else {
    largest_nursery_ = std::clamp(limit_ / 8, Nursery::block_size, largest_nursery);
    smallest_nursery_ = std::min(smallest_nursery, largest_nursery_);
  }
  nursery_budget_ = stress_ ? first_stress_budget : smallest_nursery_;
  note_major(0);
}

size_t Policy::survivor_capacity() const { return nursery_budget_ / 2; }

Collection Policy::choose_collection(size_t tenured_bytes) {
  if (stress_) {
    const auto draw = random_() % 16;
    if (draw == 0) return Collection::Major;
    if (draw <= 2) return Collection::Compacting;
  }
  return wants_major(tenured_bytes) ? Collection::Major : Collection::Minor;
}

void Policy::add_native_pressure(size_t size_in_bytes) { native_pressure_ += std::min(size_in_bytes, limit_); }

void Policy::note_minor(uint64_t run_nanoseconds, uint64_t pause_nanoseconds) {
  const double share =
      static_cast<double>(pause_nanoseconds) / static_cast<double>(run_nanoseconds + pause_nanoseconds + 1);
  pause_share_ += (std::min(share, 4 * share_to_grow) - pause_share_) / 5;
  const size_t before = nursery_budget_;
  if (pause_share_ > share_to_grow) nursery_budget_ = std::min(nursery_budget_ * 2, largest_nursery_);
  if (pause_share_ < share_to_shrink) nursery_budget_ = std::max(nursery_budget_ / 2, smallest_nursery_);
  if (nursery_budget_ != before) pause_share_ = share_to_grow / 2;
}

void Policy::note_major(size_t tenured_bytes) {
  major_threshold_ = std::min(tenured_bytes + std::max(tenured_bytes, least_growth), limit_);
  native_pressure_ = 0;
}

// Collections thin out as the program goes on, so that there are a few thousand however much it allocates, and so
// that verifying a large heap or a deep stack costs a bounded amount for each byte allocated.
void Policy::note_stress_collection(uint64_t allocated_bytes, size_t work_in_bytes) {
  const size_t typical = first_stress_budget + allocated_bytes / 256 + work_in_bytes * work_in_bytes / (16 * megabyte);
  nursery_budget_ = align_up(std::min(typical / 2 + random_() % typical, largest_nursery_), 8);
}

}  // namespace hunch::gc
