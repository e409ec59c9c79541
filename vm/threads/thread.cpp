#include "vm/threads/thread.h"

#include <pthread.h>

#include <cerrno>

#include "base/check.h"
#include "vm/code/unseen_order.h"
#include "vm/threads/signal_stack.h"
#include "vm/threads/stack_limits.h"
#include "vm/threads/thread_details.h"
#include "vm/threads/thread_registry.h"
#include "vm/world.h"

namespace hunch::vm {

Thread::Thread(World& world) : world_(&world), details_(std::make_unique<ThreadDetails>()) {
  pthread_attr_t attributes;
  HUNCH_CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
  void* low = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  stack_low = reinterpret_cast<uintptr_t>(low);
  stack_high = stack_low + size;
  set_stack_limits(*this);
  // With limits, an overflow is no fault, and the host's threads are left as they are.
  if (world.containment == nullptr) ensure_signal_stack();
}

Thread::~Thread() = default;

void Thread::change_poll_requests(uint32_t added, uint32_t removed) {
  const uint32_t requests = (poll_requested.load(std::memory_order_relaxed) | added) & ~removed;
  poll_requested.store(requests, std::memory_order_release);
  const uintptr_t resting_limit = details_->is_on_foreign_stack ? 0 : stack_limit;
  poll_limit.store(requests != 0 ? UINTPTR_MAX : resting_limit, std::memory_order_release);
}

void Thread::safepoint() {
  const int saved_errno = errno;
  world_->threads->wait_until_resumed(*this);
  errno = saved_errno;
}

void safepoint() {
  const CalledByManagedCode called;
  Thread::current().safepoint();
}

void* thread_static_address(Field* field) {
  Thread& thread = Thread::current();
  ThreadStatics& statics = thread.details().statics;
  void* address = statics.address_of(field);
  thread.thread_statics = statics.addresses().data();
  thread.thread_static_count = static_cast<uint32_t>(statics.addresses().size());
  return address;
}

}  // namespace hunch::vm
