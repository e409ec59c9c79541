#include "vm/profile/miss_counter.h"

#include "vm/loader/world.h"
#include "vm/threads/thread.h"
#include "vm/tuning.h"
#include "vm/unloading/unloader.h"

namespace hunch::vm {
namespace {

void fade(TargetHistogram& histogram) {
  uint64_t total = histogram.overflow_count + 1;
  for (const TargetHistogram::Entry& entry : histogram.entries) total += entry.count;
  for (TargetHistogram::Entry& entry : histogram.entries)
    entry.count = entry.count * tuning::old_profile_weight / total;
  histogram.overflow_count = histogram.overflow_count * tuning::old_profile_weight / total;
}

}  // namespace

bool MissCounter::take_sample(const void* target, bool ignores_time) {
  misses_left.store(tuning::misses_per_sample - 1, std::memory_order_relaxed);
  const uint32_t number = sample_count++;
  if (number == 0) first_sample_time = std::chrono::steady_clock::now();
  record_target(&samples, target);
  if (number != tuning::samples_per_verdict) return false;

  const bool is_stale =
      ignores_time || std::chrono::steady_clock::now() - first_sample_time.load() <
                          tuning::longest_gap_between_misses * tuning::misses_per_sample * tuning::samples_per_verdict;
  // The samples do not keep their targets loaded, and another thread may be freeing one.
  const Unloader::Postponement postponement(*Thread::current().world().unloader);
  if (is_stale) fade(*profile);
  for (TargetHistogram::Entry& entry : samples.entries) {
    for (uint32_t count = entry.count.exchange(0); is_stale && count > 0; count--) record_target(profile, entry.target);
  }
  const uint32_t others = samples.overflow_count.exchange(0);
  if (is_stale) {
    profile->overflow_count += others;
    misses_left = INT32_MAX;
  } else {
    sample_count = 0;
  }
  return is_stale;
}

}  // namespace hunch::vm
