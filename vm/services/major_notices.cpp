#include "vm/services/major_notices.h"

#include "gc/heap.h"

namespace hunch::vm {

void MajorNotices::start(int percent) {
  std::call_once(observing_, [this] { heap_.add_observer(*this); });
  const std::lock_guard lock(mutex_);
  percent_ = percent;
  approach_.status = end_.status = Status::Timeout;
}

void MajorNotices::cancel() {
  const std::lock_guard lock(mutex_);
  percent_ = 0;
  for (Notice* notice : {&approach_, &end_}) {
    give(*notice, Status::Canceled);
    notice->status = Status::NotApplicable;
  }
}

void MajorNotices::pause_ended(const gc::CollectionRecord& record) {
  const std::lock_guard lock(mutex_);
  if (record.generation < 2) return note_nearness(record.major_nearness);
  if (record.cause != gc::Cause::Program) note_nearness(1);
  if (approach_.status != Status::Succeeded) return;
  approach_.status = Status::Timeout;
  give(end_, record.was_concurrent ? Status::NotApplicable : Status::Succeeded);
}

void MajorNotices::large_space_grew(double major_nearness) {
  const std::lock_guard lock(mutex_);
  note_nearness(major_nearness);
}

void MajorNotices::note_nearness(double nearness) {
  if (percent_ == 0 || (1 - nearness) * 100 > percent_) return;
  end_.status = Status::Timeout;
  give(approach_, Status::Succeeded);
}

void MajorNotices::give(Notice& notice, Status status) {
  notice.status = status;
  for (Waiter* waiter : notice.waiters) {
    waiter->status = status;
    waiter->thread.wake(waiter->is_told);
  }
  notice.waiters.clear();
}

MajorNotices::Status MajorNotices::wait(Notice& notice, Deadline deadline) {
  Waiter waiter{ManagedThread::current()};
  std::unique_lock lock(mutex_);
  if (notice.status != Status::Timeout || deadline.has_passed()) return notice.status;
  notice.waiters.push_back(&waiter);
  lock.unlock();
  const WaitEnd end = waiter.thread.block(waiter.is_told, deadline, Interruptible::No);
  lock.lock();
  std::erase(notice.waiters, &waiter);
  lock.unlock();
  if (end == WaitEnd::Interrupted) waiter.thread.throw_if_interrupted();
  return waiter.status;
}

}  // namespace hunch::vm
