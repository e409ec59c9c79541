// Runtime async.

#include "runtime/corelib/net11/natives.h"
#include "runtime/natives/qcall.h"
#include "runtime/reflection/handles.h"
#include "vm/exceptions/stack_trace.h"
#include "vm/types/suspension_point.h"

namespace hunch::runtime::net11 {
namespace {

// Reflection refuses to invoke such a method: it can only be awaited, since it returns no task.
bool is_only_awaited(Method* method) { return method->async_role() == vm::AsyncRole::Primitive; }

void add_to_trace(const vm::SuspensionPoint* point, ObjectHandleOnStack exception) {
  vm::Root<> rooted(exception.get());
  if (Method* shown = point->method->shown_as()) vm::extend_stack_trace(rooted, {shown, point->il_offset});
}

}  // namespace

NativeList async_helpers_natives() {
  static const Native natives[] = {
      native<is_only_awaited>("System.RuntimeMethodHandle::IsAsyncMethod"),
      native<add_to_trace>("AsyncHelpers_AddContinuationToExInternal"),
  };
  return natives;
}

}  // namespace hunch::runtime::net11
