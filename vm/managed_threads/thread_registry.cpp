#include "vm/managed_threads/thread_registry.h"

#include <pthread.h>

#include <cerrno>
#include <thread>

#include "base/check.h"
#include "base/memory_reserve.h"
#include "gc/heap.h"
#include "vm/failure.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/managed_thread.h"
#include "vm/managed_threads/waitable.h"
#include "vm/objects/thread_statics.h"
#include "vm/threads/thread_details.h"

namespace hunch::vm {
namespace {

// A guest may exit just as its world is sending it away, or after that world has gone.
constinit std::mutex guests_mutex;

bool is_idle(const Thread& thread) {
  return thread.mode == Thread::native_mode && thread.host_call_depth == 0 && thread.stack.entry == nullptr;
}

}  // namespace

ThreadRegistry::ThreadRegistry(World& world) : world_(world) { world.suspension = &suspension_; }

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
  return add(adopt_calling_thread(), Origin::Guest);
}

Thread& ThreadRegistry::attach_own(std::shared_ptr<ManagedThread> identity) {
  const MemoryReserveScope has_no_caller_to_tell;
  return identity ? add(std::move(identity), Origin::Program) : add(adopt_calling_thread(), Origin::Runtime);
}

Thread& ThreadRegistry::add(std::shared_ptr<ManagedThread> identity, Origin origin) {
  const int saved_errno = errno;
  gc::Heap& heap = *world_.heap;
  auto thread = std::make_unique<Thread>(world_, suspension_, world_.containment != nullptr);
  thread->id = identity->id();
  ThreadDetails& details = thread->details();
  details.hash_codes.seed(thread->id * 0x9E3779B1U + heap.statistics().allocated_bytes);
  details.identity = std::move(identity);
  details.statics = std::make_shared<ThreadStatics>();
  details.current_slot = &Thread::current_;
  details.is_guest = origin == Origin::Guest;
  details.is_started = origin == Origin::Program;
  suspension_.add(*thread, [&] {
    thread->barrier = heap.barrier();
    heap.add_buffer(thread->allocation);
    if (is_closing_) request_abort(*thread, AbortReason::Shutdown);
    if (details.is_started) bar_context(*thread, barred_);
    Thread::current_ = thread.release();
  });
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
  suspension_.for_each_running_thread([&](Thread& thread) {
    if (&thread != &Thread::current() && thread.details().is_guest && is_idle(thread)) idle.push_back(&thread);
  });
  for (Thread* thread : idle) {
    forsake_named_mutexes(*thread->details().identity);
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
  thread.details().statics->release();
  for (const ThreadDetails::DeepLock& lock : thread.details().deep_locks) world_.heap->free_handle(lock.object);
  self.enter_native_mode();
  suspension_.remove(thread, [&] { world_.heap->remove_buffer(thread.allocation); });
  *thread.details().current_slot = nullptr;
  delete &thread;
  // Last, so that whoever joins the thread finds its roots gone.
  identity->announce_exit();
}

void ThreadRegistry::abort_all_threads() {
  is_closing_ = true;
  suspension_.for_each_running_thread([](Thread& thread) { abort_thread(thread, AbortReason::Shutdown); });
}

void ThreadRegistry::bar_from_started_threads(const LoadContext* context) {
  barred_ = context;
  suspension_.for_each_running_thread([&](Thread& thread) {
    if (thread.details().is_started) bar_context(thread, context);
  });
}

bool ThreadRegistry::has_host_calls() {
  bool is_found = false;
  suspension_.for_each_running_thread(
      [&](const Thread& thread) { is_found |= thread.details().is_guest && thread.host_call_depth != 0; });
  return is_found;
}

void ThreadRegistry::wait_for_foreground_threads() {
  roster_.wait_for_foreground_count(ManagedThread::current().is_background() ? 0 : 1);
}

}  // namespace hunch::vm
