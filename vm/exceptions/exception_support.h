#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "base/arena.h"

namespace hunch::vm {

class World;
struct Object;

// What every throw needs of CoreLib, looked up at the first.
class ExceptionSupport {
 public:
  explicit ExceptionSupport(World& world) : world_(world) {}

  // The field `_stackTrace` of an Exception.
  Object*& stack_trace_of(Object* exception);

  // The delegate behind AppDomain.FirstChanceException, or null.
  Object* first_chance_handlers();

  // The OutOfMemoryException for when there is no room to make one. It lives outside the heap. All threads share it, so
  // it keeps no stack trace.
  Object* last_resort_exception();
  bool is_last_resort(const Object* exception) const { return exception == last_resort_; }

  std::atomic<uint32_t> throw_count = 0;

 private:
  World& world_;
  std::atomic<size_t> stack_trace_offset_ = 0;
  std::atomic<Object**> first_chance_field_ = nullptr;
  std::atomic<Object*> last_resort_ = nullptr;
  std::once_flag last_resort_made_;
  Arena arena_;
};

}  // namespace hunch::vm
