#include "gc/control/pause_budget.h"

#include <algorithm>

#include "gc/tuning.h"

namespace hunch::gc {
namespace {

double as_double(size_t count) { return static_cast<double>(count); }
double as_double(PauseBudget::Duration time) { return static_cast<double>(time.count()); }

}  // namespace

PauseBudget::Duration PauseBudget::target() const {
  if (asked_target_ != Duration::zero()) return asked_target_;
  if (is_low_latency_) return tuning::short_pause;
  return is_server_ ? tuning::server_pause : tuning::usual_pause;
}

// Where the roots alone take most of the target, a tiny nursery would only have them scanned more often.
size_t PauseBudget::bound_nursery(size_t size_in_bytes) const {
  if (!are_bounded()) return size_in_bytes;
  const double allowed = as_double(target()) * tuning::share_for_minor;
  const double for_trace =
      std::max({allowed - fixed_nanoseconds_, fixed_nanoseconds_, std::min(2 * fixed_nanoseconds_, allowed)});
  const double safe = std::max(as_double(target()), 2 * fixed_nanoseconds_) / 1e6 * std::max(workers_ / 2.0, 1.0) *
                      tuning::most_nursery_for_millisecond;
  const double bound = std::min({as_double(size_in_bytes), safe, for_trace / (nanoseconds_for_byte_ + 1e-9)});
  const size_t least = is_asked_for() ? tuning::least_asked_nursery : tuning::least_bounded_nursery;
  const size_t throttled = std::max(static_cast<size_t>(bound), least) >> throttling_;
  return std::min(std::max(throttled, tuning::least_asked_nursery), size_in_bytes);
}

PauseBudget::Duration PauseBudget::expected_pause(size_t fresh_bytes) const {
  return Duration(static_cast<int64_t>(fixed_nanoseconds_ + nanoseconds_for_byte_ * as_double(fresh_bytes)));
}

void PauseBudget::note_size(size_t tenured_bytes) { is_heap_large_ = tenured_bytes >= tuning::least_concurrent_size; }

// The fixed part rises slowly, since one delay in stopping a thread says nothing of the next.
void PauseBudget::note_minor(size_t fresh_bytes, const NurseryOutcome& outcome, Duration pause) {
  const double most = as_double(outcome.surviving_bytes) * tuning::most_nanoseconds_for_byte +
                      as_double(outcome.dirty_cards) * tuning::most_nanoseconds_for_card +
                      as_double(outcome.handles_and_finalizables) * tuning::most_nanoseconds_for_handle;
  const double search = as_double(outcome.searched_cards) * tuning::nanoseconds_to_pass_card / workers_;
  const double variable = std::max(as_double(outcome.trace_time) - search, as_double(outcome.trace_time) / 2);
  const double cost = std::min(variable, most) / as_double(fresh_bytes + 1);
  nanoseconds_for_byte_ = std::max(cost, nanoseconds_for_byte_ * tuning::cost_decay);
  fixed_nanoseconds_ = std::min(as_double(pause) - variable, fixed_nanoseconds_ * 1.25 + 20'000);
}

void PauseBudget::note_marking(bool fell_behind) {
  throttling_ = std::clamp(throttling_ + (fell_behind ? 1 : -1), 0, tuning::most_throttling);
}

}  // namespace hunch::gc
