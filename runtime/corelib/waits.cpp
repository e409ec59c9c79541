#include "runtime/corelib/waits.h"

#include "runtime/natives/native.h"

namespace hunch::runtime {

using vm::Waitable;

std::shared_ptr<Waitable> new_mutex(bool is_owned) {
  std::shared_ptr<Waitable> mutex = Waitable::mutex();
  if (is_owned) vm::wait_for_objects({&mutex, 1}, {.interruptible = vm::Interruptible::No});
  return mutex;
}

std::shared_ptr<Waitable> find_waitable(intptr_t handle, Waitable::Kind kind) {
  std::shared_ptr<Waitable> object = this_world().waitables->find(handle);
  return object != nullptr && object->kind == kind ? object : nullptr;
}

int32_t wait_for(std::span<const std::shared_ptr<Waitable>> objects, int32_t milliseconds, vm::WaitOptions options) {
  constexpr int32_t abandoned = 0x80;
  constexpr int32_t timed_out = 0x102;
  options.deadline = vm::Deadline::after_milliseconds(milliseconds);
  const std::optional<vm::WaitSuccess> success = vm::wait_for_objects(objects, options);
  if (!success) return timed_out;
  return static_cast<int32_t>(success->index) + (success->was_abandoned ? abandoned : 0);
}

}  // namespace hunch::runtime
