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

bool MissCounter::take_sample(const void* target, Patience patience) {
  const bool is_patient = patience != Patience::None;
  misses_left.store(is_patient ? tuning::misses_per_sample - 1 : 0, std::memory_order_relaxed);
  const uint32_t number = sample_count++;
  if (number == 0) first_sample_time = std::chrono::steady_clock::now();
  record_target(&samples, target);
  if (number != (is_patient ? tuning::samples_per_verdict : tuning::samples_per_hasty_verdict)) return false;

  const bool is_stale = patience != Patience::Usual || std::chrono::steady_clock::now() - first_sample_time.load() <
                                                           tuning::longest_gap_between_misses *
                                                               tuning::misses_per_sample * tuning::samples_per_verdict;
  if (is_stale) {
    misses_left = INT32_MAX;
  } else {
    start_again();
  }
  return is_stale;
}

void MissCounter::revise_profile() const {
  // The samples do not keep their targets loaded, and another thread may be freeing one.
  const Unloader::Postponement postponement(*Thread::current().world().unloader);
  fade(*profile);
  for (const TargetHistogram::Entry& entry : samples.entries) {
    for (uint32_t count = entry.count; count > 0; count--) record_target(profile, entry.target);
  }
  profile->overflow_count += samples.overflow_count;
}

void MissCounter::start_again() {
  for (TargetHistogram::Entry& entry : samples.entries) entry.count = 0;
  samples.overflow_count = 0;
  sample_count = 0;
  misses_left = 0;
}

}  // namespace hunch::vm
