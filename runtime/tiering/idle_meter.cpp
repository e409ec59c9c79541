#include "runtime/tiering/idle_meter.h"

#include <ctime>

#include "base/os_limits.h"
#include "runtime/tiering/tuning.h"

namespace hunch::runtime {
namespace {

std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::chrono::nanoseconds used_by_other_threads() {
  return read_clock(CLOCK_PROCESS_CPUTIME_ID) - read_clock(CLOCK_THREAD_CPUTIME_ID);
}

}  // namespace

IdleMeter::IdleMeter()
    : core_count_(os::processor_count()),
      has_idle_core_(core_count_ > 1),
      used_before_window_(used_by_other_threads()) {}

bool IdleMeter::has_idle_core() {
  const Clock::time_point now = Clock::now();
  if (now - window_start_ < tuning::idle_core_window) return has_idle_core_;
  const std::chrono::nanoseconds used = used_by_other_threads();
  const double busy_cores = std::chrono::duration<double>(used - used_before_window_) / (now - window_start_);
  window_start_ = now;
  used_before_window_ = used;
  return has_idle_core_ = core_count_ - busy_cores >= tuning::least_idle_share;
}

}  // namespace hunch::runtime
