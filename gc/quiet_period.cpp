#include "gc/quiet_period.h"

#include <algorithm>
#include <utility>

namespace hunch::gc {

void QuietPeriod::start(size_t young_budget, size_t large_budget) {
  is_active_ = true;
  young_ = {young_budget};
  large_ = {large_budget};
}

QuietPeriod::Watch QuietPeriod::watch(size_t threshold_in_bytes, Alarm alarm) {
  if (!is_active_) return Watch::NotStarted;
  if (alarm_) return Watch::AlreadyWatching;
  if (threshold_in_bytes > std::max(young_.budget, large_.budget)) return Watch::OverBudget;
  if (threshold_in_bytes < std::max(young_.spent, large_.spent)) return Watch::OverBudget;
  threshold_ = threshold_in_bytes;
  alarm_ = std::move(alarm);
  return Watch::Watching;
}

bool QuietPeriod::spend(Account& account, size_t size_in_bytes) {
  account.spent += size_in_bytes;
  if (alarm_ && account.spent > threshold_) std::exchange(alarm_, nullptr)(true);
  if (account.spent > account.budget) end();
  return is_active_;
}

bool QuietPeriod::end() {
  if (alarm_) std::exchange(alarm_, nullptr)(false);
  return std::exchange(is_active_, false);
}

}  // namespace hunch::gc
