#include "vm/managed_threads/wait_notice.h"

#include <algorithm>

#include "vm/dispatch/virtual_dispatch.h"
#include "vm/execution/invoke.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/waitable_table.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"

namespace hunch::vm {
namespace {

Object* current_context() {
  ManagedThread& thread = ManagedThread::current();
  return thread.has_object() ? field<Object*>(thread.object(), "_synchronizationContext") : nullptr;
}

Type* context_class() { return Thread::current().world().find_core_type("System.Threading", "SynchronizationContext"); }

int32_t milliseconds_until(Deadline deadline) {
  if (!deadline.time) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline.time - Deadline::Clock::now());
  return static_cast<int32_t>(std::max<int64_t>(left.count(), 0));
}

}  // namespace

bool wants_notice_of_waits() {
  Object* context = current_context();
  return context != nullptr && context->at<bool>(field_offset(context_class(), "_requireWaitNotification"));
}

bool wait_with_notice(const std::shared_ptr<Waitable>& event, Deadline deadline) {
  World& world = Thread::current().world();
  Method* wait = resolve_virtual(current_context()->type, context_class()->find_method("Wait"));
  Array* handles = new_vector(world.core_type(CoreType::IntPtr)->vector_type(), 1);
  WaitableTable& table = *world.waitables;
  const intptr_t handle = *handles->elements<intptr_t>() = table.open(event);
  try {
    const auto result =
        call<int32_t>(wait, current_context(), handles, /*waitAll=*/false, milliseconds_until(deadline));
    table.close(handle);
    return result == 0;
  } catch (...) {
    table.close(handle);
    throw;
  }
}

}  // namespace hunch::vm
