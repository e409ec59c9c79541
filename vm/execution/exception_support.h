#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string_view>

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

  // Likewise for when there is no stack. A contained world asks for it as it starts.
  Object* stack_overflow_exception();

  bool is_stack_overflow(const Object* exception) const { return exception == stack_overflow_; }
  bool is_shared(const Object* exception) const { return exception == last_resort_ || exception == stack_overflow_; }

  std::atomic<uint32_t> throw_count = 0;

 private:
  Object* make_shared_exception(std::string_view class_name, uint32_t result, std::u16string_view message);

  World& world_;
  std::atomic<size_t> stack_trace_offset_ = 0;
  std::atomic<Object**> first_chance_field_ = nullptr;
  std::atomic<Object*> last_resort_ = nullptr;
  Object* stack_overflow_ = nullptr;
  std::once_flag last_resort_made_;
  Arena arena_{Arena::Placement::Small};
};

}  // namespace hunch::vm
