#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "gc/reports.h"
#include "vm/managed_threads/managed_thread.h"

namespace hunch::gc {
class Heap;
}

namespace hunch::vm {

// Tells a program that a major collection is near, and then that it is over: CoreLib's "full GC notifications".
class MajorNotices final : gc::PauseObserver {
 public:
  // CoreLib's GCNotificationStatus. The end of a concurrent collection is NotApplicable.
  enum class Status : uint8_t { Succeeded, Canceled = 2, Timeout, NotApplicable };

  explicit MajorNotices(gc::Heap& heap) : heap_(heap) {}

  // A collection is near once no more than so much of the growth that brings it on is left.
  void start(int percent);
  void cancel();

  // Each returns at once from when its notice is given until the other is. Managed mode.
  Status wait_for_approach(Deadline deadline) { return wait(approach_, deadline); }
  Status wait_for_end(Deadline deadline) { return wait(end_, deadline); }

 private:
  struct Waiter {
    ManagedThread& thread;
    Status status = Status::Timeout;
    std::atomic<bool> is_told = false;
  };

  struct Notice {
    Status status = Status::NotApplicable;  // Timeout while it has yet to be given.
    std::vector<Waiter*> waiters;
  };

  void pause_ended(const gc::CollectionRecord& record) override;
  void large_space_grew(double major_nearness) override;
  void note_nearness(double nearness);
  static void give(Notice& notice, Status status);
  Status wait(Notice& notice, Deadline deadline);

  gc::Heap& heap_;
  std::once_flag observing_;
  std::mutex mutex_;
  int percent_ = 0;  // 0 while there are no notices.
  Notice approach_;
  Notice end_;
};

}  // namespace hunch::vm
