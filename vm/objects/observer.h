#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "vm/loader/world.h"
#include "vm/program_settings.h"

namespace hunch::vm {

struct Object;

// Hears of what the VM does, for tracing. It is called only while it listens, in managed mode, and from slow paths
// alone. A collection may run during any call.
class Observer {
 public:
  virtual ~Observer() = default;

  // For an object that did not fit in its thread's buffer. Returns where that is now.
  virtual Object* allocated(Object* object, size_t size_in_bytes) noexcept = 0;

  virtual void exception_thrown(Object* exception, bool is_rethrow) noexcept = 0;

  // The thread is about to block for the lock of `object`, which the thread with that managed id holds.
  virtual void contention_began(Object* object, uint32_t owner_id) noexcept = 0;
  virtual void contention_ended(std::chrono::nanoseconds duration) noexcept = 0;

  std::atomic<bool> is_listening = false;
};

// Null unless the world has one that is listening.
inline Observer* listening_observer(const World& world) {
  Observer* observer = world.settings->observer;
  return observer != nullptr && observer->is_listening.load(std::memory_order_relaxed) ? observer : nullptr;
}

}  // namespace hunch::vm
