#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace hunch::gc {

// A promise not to collect until the program has allocated so much: CoreLib's "no GC region". The enumerators below
// have its values. Not thread-safe.
class QuietPeriod {
 public:
  enum class Start : uint8_t { Started, NotEnoughMemory, AlreadyStarted = 3 };
  enum class Watch : uint8_t { Watching, NotStarted, OverBudget, AlreadyWatching };

  // Called once, under the heap's lock: when its threshold is passed, or with false if the period ends first.
  using Alarm = std::function<void(bool was_passed)>;

  bool is_active() const { return is_active_; }

  void start(size_t young_budget, size_t large_budget);
  Watch watch(size_t threshold_in_bytes, Alarm alarm);

  // Counts an allocation. Returns whether the period goes on, so that there is to be no collection.
  bool allows_young(size_t size_in_bytes) { return is_active_ && spend(young_, size_in_bytes); }
  bool allows_large(size_t size_in_bytes) { return is_active_ && spend(large_, size_in_bytes); }

  // Returns whether it was active. Any collection ends it.
  bool end();

 private:
  struct Account {
    size_t budget = 0;
    size_t spent = 0;
  };

  bool spend(Account& account, size_t size_in_bytes);

  bool is_active_ = false;
  Account young_;
  Account large_;
  size_t threshold_ = 0;
  Alarm alarm_;
};

}  // namespace hunch::gc
