// Stopping the world is a handshake over two words of each thread. The thread stores its mode and then loads
// `poll_requested`; the stopper stores `poll_requested` and then loads the mode. One of them must see the other's
// store, which takes a fence on both sides. The thread's would cost every P/Invoke, so the stopper has the kernel run
// it. Where a sandbox forbids that, each thread keeps a request that sends it down the slow path, which has the fence.

#include "vm/threads/thread_registry.h"

#include <pthread.h>

#include <cerrno>
#include <thread>

#include "base/check.h"
#include "base/memory_reserve.h"
#include "base/os_code.h"
#include "base/os_processor.h"
#include "vm/code/unseen_order.h"
#include "vm/failure.h"
#include "vm/objects/object_services.h"
#include "vm/threads/thread_details.h"
#include "vm/threads/waitable.h"
#include "vm/world.h"

namespace hunch::vm {
namespace {

// A guest may exit just as its world is sending it away, or after that world has gone.
constinit std::mutex guests_mutex;

bool is_idle(const Thread& thread) {
  return thread.mode == Thread::native_mode && thread.host_call_depth == 0 && thread.stack.entry == nullptr;
}

void change_requests(Thread& thread, uint32_t added, uint32_t removed) {
  const std::lock_guard lock(thread.details().poll_mutex);
  thread.change_poll_requests(added, removed);
}

// A thread that leaves for native code tells nobody, so the stopper can only watch.
void wait_for_native_mode(const Thread& thread) {
  constexpr int spins = 64;
  constexpr int yields = 256;
  for (int turn = 0; thread.mode.load(std::memory_order_acquire) != Thread::native_mode;) {
    if (turn >= spins + yields) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    } else if (turn++ >= spins) {
      std::this_thread::yield();
    } else {
      os::pause_processor();
    }
  }
}

}  // namespace

ThreadRegistry::ThreadRegistry(World& world) : world_(world) {
  // Registering takes milliseconds once the process has a second thread.
  os::register_for_barriers();
}

std::unique_lock<std::mutex> ThreadRegistry::lock_while_running() {
  std::unique_lock lock(mutex_);
  resumed_.wait(lock, [&] { return stopper_ == nullptr; });
  return lock;
}

std::shared_ptr<ManagedThread> ThreadRegistry::adopt_calling_thread() {
  auto identity = std::make_shared<ManagedThread>(world_);
  identity->adopt_calling_thread();
  return identity;
}

Thread& ThreadRegistry::attach() {
  const MemoryReserveScope has_no_caller_to_tell;
  if (Thread* attached = Thread::current_or_null()) {
    if (&attached->world() == &world_) return *attached;
    if (!is_idle(*attached)) fail(FailureKind::InvalidOperation, "This thread is inside a call to another runtime.");
    detach_at_exit(nullptr);
  }
  static const pthread_key_t exit_key = [] {
    pthread_key_t key{};
    HUNCH_CHECK(pthread_key_create(&key, detach_at_exit) == 0);
    return key;
  }();
  if (pthread_setspecific(exit_key, &exit_key) != 0) throw std::bad_alloc();
  return add(adopt_calling_thread(), true);
}

Thread& ThreadRegistry::attach_own(std::shared_ptr<ManagedThread> identity) {
  const MemoryReserveScope has_no_caller_to_tell;
  return add(identity ? std::move(identity) : adopt_calling_thread(), false);
}

Thread& ThreadRegistry::add(std::shared_ptr<ManagedThread> identity, bool is_guest) {
  const int saved_errno = errno;
  gc::Heap& heap = world_.objects->heap();
  auto thread = std::make_unique<Thread>(world_);
  thread->id = identity->id();
  ThreadDetails& details = thread->details();
  details.hash_codes.seed(thread->id * 0x9E3779B1U + heap.statistics().allocated_bytes);
  details.identity = std::move(identity);
  details.current_slot = &Thread::current_;
  details.is_guest = is_guest;
  {
    const auto lock = lock_while_running();
    thread->barrier = heap.barrier();
    threads_.push_back(thread.get());
    heap.add_buffer(thread->allocation);
    if (threads_fence_) change_requests(*thread, Thread::fence_request, 0);
    if (is_closing_) request_abort(*thread, AbortReason::Shutdown);
    Thread::current_ = thread.release();
  }
  errno = saved_errno;
  return Thread::current();
}

void ThreadRegistry::detach() { remove(Thread::current()); }

void ThreadRegistry::detach_at_exit(void*) {
  const std::lock_guard lock(guests_mutex);
  if (Thread* thread = Thread::current_or_null()) thread->world().threads->remove(*thread);
}

void ThreadRegistry::detach_idle_guests() {
  const std::lock_guard lock(guests_mutex);
  std::vector<Thread*> idle;
  for_each_running_thread([&](Thread& thread) {
    if (&thread != &Thread::current() && thread.details().is_guest && is_idle(thread)) idle.push_back(&thread);
  });
  for (Thread* thread : idle) {
    world_.objects->waitables().forsake_named_mutexes(*thread->details().identity);
    remove(*thread);
  }
}

// The calling thread is attached, and is left in native mode if it is not `thread`.
void ThreadRegistry::remove(Thread& thread) {
  const MemoryReserveScope has_no_caller_to_tell;
  const std::shared_ptr<ManagedThread> identity = thread.details().identity;
  Thread& self = Thread::current();
  self.enter_managed_mode();
  identity->let_go_of_object();
  thread.details().statics.release();
  for (const ThreadDetails::DeepLock& lock : thread.details().deep_locks)
    world_.objects->heap().free_handle(lock.object);
  self.enter_native_mode();
  {
    const auto lock = lock_while_running();
    std::erase(threads_, &thread);
    world_.objects->heap().remove_buffer(thread.allocation);
  }
  *thread.details().current_slot = nullptr;
  delete &thread;
  // Last, so that whoever joins the thread finds its roots gone.
  identity->announce_exit();
}

void ThreadRegistry::abort_all_threads() {
  const std::lock_guard lock(mutex_);
  is_closing_ = true;
  for (Thread* thread : threads_) request_abort(*thread, AbortReason::Shutdown);
}

bool ThreadRegistry::has_host_calls() {
  bool is_found = false;
  for_each_running_thread(
      [&](const Thread& thread) { is_found |= thread.details().is_guest && thread.host_call_depth != 0; });
  return is_found;
}

intptr_t ThreadRegistry::current_thread_offset() {
  return reinterpret_cast<intptr_t>(&Thread::current_) - reinterpret_cast<intptr_t>(__builtin_thread_pointer());
}

size_t ThreadRegistry::world_offset() { return offsetof(Thread, world_); }

void ThreadRegistry::order_mode_switches() {
  if (threads_fence_) return std::atomic_thread_fence(std::memory_order_seq_cst);
  if (os::flush_all_processors()) return;
  threads_fence_ = true;
  for (Thread* thread : threads_) change_requests(*thread, Thread::fence_request, 0);
  // A switch that came before the request has no fence, but no store stays in a processor's buffer for this long.
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void ThreadRegistry::flush_all_processors() {
  if (os::flush_all_processors()) return;
  stop_others();
  resume_others();
}

void ThreadRegistry::stop_others() {
  Thread& self = Thread::current();
  self.enter_native_mode();  // Another thread may get there first.
  {
    const auto lock = lock_while_running();
    self.mode.store(Thread::managed_mode, std::memory_order_relaxed);
    stopper_ = &self;
  }
  if (threads_.size() == 1) return;
  for (Thread* thread : threads_) {
    if (thread != &self) change_requests(*thread, Thread::stop_request, 0);
  }
  order_mode_switches();
  for (const Thread* thread : threads_) {
    if (thread != &self) wait_for_native_mode(*thread);
  }
  come_from_managed_code();  // Machine code switches mode too.
}

void ThreadRegistry::resume_others() {
  go_to_managed_code();
  {
    const std::lock_guard lock(mutex_);
    for (Thread* thread : threads_) change_requests(*thread, 0, Thread::stop_request);
    stopper_ = nullptr;
  }
  resumed_.notify_all();
}

void ThreadRegistry::wait_until_resumed(Thread& thread) {
  thread.enter_native_mode();
  const auto lock = lock_while_running();
  thread.mode.store(Thread::managed_mode, std::memory_order_relaxed);
}

void ThreadRegistry::for_each_thread(FunctionRef<void(Thread&)> visit) const {
  for (Thread* thread : threads_) visit(*thread);
}

void ThreadRegistry::for_each_running_thread(FunctionRef<void(Thread&)> visit) {
  const std::lock_guard lock(mutex_);
  for_each_thread(visit);
}

void ThreadRegistry::wait_for_foreground_threads() {
  roster_.wait_for_foreground_count(ManagedThread::current().is_background() ? 0 : 1);
}

}  // namespace hunch::vm
