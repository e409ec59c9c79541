#include "runtime/debugger/halt.h"

#include <thread>
#include <utility>

#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/threads/abort_request.h"

namespace hunch::runtime::debugger {

bool Halt::begin() {
  const std::lock_guard lock(mutex_);
  return !is_on_.exchange(true);
}

void Halt::end() {
  const std::lock_guard lock(mutex_);
  is_on_ = false;
  changed_.notify_all();
}

bool Halt::wait(Jobs jobs, FunctionRef<void()> once_waiting) {
  if (!is_on_) return false;
  const uint32_t id = vm::Thread::current().id;
  const vm::NativeScope blocking;
  std::unique_lock lock(mutex_);
  if (!waiting_.emplace(id, jobs).second) return false;  // This is a job.
  lock.unlock();
  vm::set_calls_due(vm::AbortState::Time::max());  // A host's deadline is not meant for the user.
  once_waiting();
  lock.lock();
  while (is_on_ || runner_id_ == id) {
    if (runner_id_ == id) {
      run_job(lock);
    } else {
      changed_.wait(lock);
    }
  }
  waiting_.erase(id);
  return true;
}

bool Halt::is_waiting(uint32_t thread_id) const {
  const std::lock_guard lock(mutex_);
  return waiting_.contains(thread_id);
}

void Halt::run_job(std::unique_lock<std::mutex>& lock) {
  std::function<void()> job = std::exchange(job_, nullptr);
  runner_id_ = 0;
  lock.unlock();
  {
    vm::Thread& thread = vm::Thread::current();
    const int32_t last_error = thread.last_pinvoke_error;
    const vm::ManagedScope managed;
    std::exchange(job, nullptr)();
    thread.last_pinvoke_error = last_error;
  }
  lock.lock();
  is_job_running_ = false;
  changed_.notify_all();
}

void Halt::stand_in() {
  vm::ThreadRegistry& threads = *world_.threads;
  const uint32_t id = threads.attach_own().id;
  {
    std::unique_lock lock(mutex_);
    waiting_.emplace(id, Jobs::Refused);
    run_job(lock);
    waiting_.erase(id);
  }
  threads.detach();
  threads.roster().count_own_threads(-1);
}

bool Halt::run(uint32_t thread_id, std::function<void()> job, FunctionRef<bool()> gives_up) {
  const vm::NativeScope blocking;
  std::unique_lock lock(mutex_);
  if (is_job_running_) return false;
  if (const auto waiter = waiting_.find(thread_id); waiter != waiting_.end() && waiter->second == Jobs::Taken) {
    runner_id_ = thread_id;
  } else {
    std::thread([this] { stand_in(); }).detach();
    world_.threads->roster().count_own_threads(1);
  }
  job_ = std::move(job);
  is_job_running_ = true;
  changed_.notify_all();
  while (!changed_.wait_for(lock, std::chrono::milliseconds(100), [&] { return !is_job_running_; })) {
    if (gives_up()) return false;
  }
  return true;
}

}  // namespace hunch::runtime::debugger
