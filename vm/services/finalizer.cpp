#include "vm/services/finalizer.h"

#include <system_error>
#include <utility>

#include "base/memory_reserve.h"
#include "gc/heap.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/guarded.h"
#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/managed_thread.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/threads/signal_stack.h"
#include "vm/types/type.h"

namespace hunch::vm {

Method* Finalizer::method_of(Type* type) {
  if (finalize_ == nullptr) finalize_ = world_.core_type(CoreType::Object)->find_method("Finalize");
  return resolve_virtual(type, finalize_);
}

void Finalizer::wake() {
  const MemoryReserveScope follows_a_collection;
  const std::lock_guard lock(mutex_);
  ++requested_round_;
  changed_.notify_all();
  if (is_stopping_ || thread_.joinable()) return;
  try {
    thread_ = std::thread([this] { run(); });
    world_.threads->roster().count_own_threads(1);
  } catch (const std::system_error&) {
    finished_round_ = requested_round_;  // The system has no thread to spare, so the work waits for the next call.
  }
}

void Finalizer::post(std::function<void()> job) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
  }
  wake();
}

void Finalizer::run_jobs() {
  std::unique_lock lock(mutex_);
  const std::vector<std::function<void()>> jobs = std::exchange(jobs_, {});
  lock.unlock();
  for (const auto& job : jobs) job();
}

void Finalizer::wait_until_idle() {
  // Another thread may have collected and not yet said so.
  if (world_.heap->statistics().pending_finalizers != 0) wake();
  const NativeScope blocking;
  std::unique_lock lock(mutex_);
  if (is_stopping_ || std::this_thread::get_id() == thread_.get_id()) return;
  const uint64_t round = requested_round_;
  wait_unless_aborted(changed_, lock, [&] { return finished_round_ >= round || is_stopping_; });
}

void Finalizer::ask_to_stop() {
  const std::lock_guard lock(mutex_);
  is_stopping_ = true;
  changed_.notify_all();
}

void Finalizer::stop() {
  const NativeScope blocking;
  ask_to_stop();
  if (thread_.joinable()) thread_.join();
}

// Reports `round` as finished and replaces it with the next. Returns false if there is to be none.
bool Finalizer::wait_for_work(uint64_t& round) {
  std::unique_lock lock(mutex_);
  finished_round_ = round;
  changed_.notify_all();
  changed_.wait(lock, [&] { return requested_round_ > round || is_stopping_; });
  round = requested_round_;
  return !is_stopping_;
}

void Finalizer::run() {
  unblock_runtime_signals();
  world_.threads->attach_own();
  ManagedThread::current().set_name(".NET Finalizer");
  ManagedThread::current().initial_priority = ManagedThread::highest_priority;
  for (uint64_t round = 0; wait_for_work(round);) {
    run_jobs();
    const ManagedScope managed;
    try {
      call<uint32_t>(world_.find_core_type("System", "GC")->find_method("RunFinalizers"));
    } catch (const std::bad_alloc&) {
      continue;  // No finalizer has run. They wait for the next round.
    } catch (...) {
      set_pending_from_caught_exception();
      give_up_on_pending_exception();
    }
  }
  world_.threads->detach();
  world_.threads->roster().count_own_threads(-1);
}

}  // namespace hunch::vm
