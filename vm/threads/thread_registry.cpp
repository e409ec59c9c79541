// Stopping the world is a handshake over two words of each thread. The thread stores its mode and then loads
// `poll_requested`; the stopper stores `poll_requested` and then loads the mode. One of them must see the other's
// store, which takes a fence on both sides. The thread's would cost every P/Invoke, so the stopper has the kernel run
// it.

#include "vm/threads/thread_registry.h"

#include <fmt/core.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <thread>

#include "base/check.h"
#include "base/os_processor.h"
#include "vm/objects/object_services.h"
#include "vm/threads/thread_details.h"
#include "vm/world.h"

namespace hunch::vm {
namespace {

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

void flush_all_processors() {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0) return;
  fatal(fmt::format("threads need the membarrier system call (Linux 4.14), which failed: {}", std::strerror(errno)));
}

ThreadRegistry::ThreadRegistry(World& world) : world_(world) {
  // Registering takes milliseconds once the process has a second thread.
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
  const auto detach_exiting = [](void* value) {
    auto& thread = *static_cast<Thread*>(value);
    thread.world().threads->detach(thread);
  };
  HUNCH_CHECK(pthread_key_create(&exit_key_, detach_exiting) == 0);
}

ThreadRegistry::~ThreadRegistry() { pthread_key_delete(exit_key_); }

std::unique_lock<std::mutex> ThreadRegistry::lock_while_running() {
  std::unique_lock lock(mutex_);
  resumed_.wait(lock, [&] { return stopper_ == nullptr; });
  return lock;
}

Thread& ThreadRegistry::attach() {
  if (Thread* attached = Thread::current_or_null()) return *attached;
  auto identity = std::make_shared<ManagedThread>(world_);
  identity->adopt_calling_thread();
  return attach(std::move(identity));
}

Thread& ThreadRegistry::attach(std::shared_ptr<ManagedThread> identity) {
  const int saved_errno = errno;
  gc::Heap& heap = world_.objects->heap();
  auto thread = std::make_unique<Thread>(world_);
  thread->barrier = heap.barrier();
  thread->id = identity->id();
  thread->details().hash_codes.seed(thread->id * 0x9E3779B1U + heap.statistics().allocated_bytes);
  thread->details().identity = std::move(identity);
  {
    const auto lock = lock_while_running();
    threads_.push_back(thread.get());
    heap.add_buffer(thread->allocation);
  }
  pthread_setspecific(exit_key_, thread.get());
  Thread::current_ = thread.release();
  errno = saved_errno;
  return Thread::current();
}

void ThreadRegistry::detach() { detach(Thread::current()); }

void ThreadRegistry::detach(Thread& thread) {
  const std::shared_ptr<ManagedThread> identity = thread.details().identity;
  thread.enter_managed_mode();
  identity->let_go_of_object();
  thread.details().statics.release();
  for (const ThreadDetails::DeepLock& lock : thread.details().deep_locks)
    world_.objects->heap().free_handle(lock.object);
  thread.enter_native_mode();
  {
    const auto lock = lock_while_running();
    std::erase(threads_, &thread);
    world_.objects->heap().remove_buffer(thread.allocation);
  }
  pthread_setspecific(exit_key_, nullptr);
  Thread::current_ = nullptr;
  delete &thread;
  // Last, so that whoever joins the thread finds its roots gone.
  identity->announce_exit();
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
    if (thread != &self) thread->poll_requested.store(1, std::memory_order_relaxed);
  }
  flush_all_processors();
  for (const Thread* thread : threads_) {
    if (thread != &self) wait_for_native_mode(*thread);
  }
}

void ThreadRegistry::resume_others() {
  {
    const std::lock_guard lock(mutex_);
    for (Thread* thread : threads_) thread->poll_requested.store(0, std::memory_order_release);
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

void ThreadRegistry::wait_for_foreground_threads() {
  roster_.wait_for_foreground_count(ManagedThread::current().is_background() ? 0 : 1);
}

}  // namespace hunch::vm
