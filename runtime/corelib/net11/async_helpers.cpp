// Runtime async.

#include "runtime/corelib/net11/natives.h"
#include "runtime/reflection/handles.h"

namespace hunch::runtime::net11 {
namespace {

// Reflection refuses to invoke such a method: it can only be awaited, since it returns no task.
bool is_only_awaited(Method* method) {
  constexpr uint16_t async = 0x2000;
  return (method->implementation_attributes() & async) != 0 &&
         method->signature().return_type->namespace_name() != "System.Threading.Tasks";
}

}  // namespace

NativeList async_helpers_natives() {
  static const Native natives[] = {
      native<is_only_awaited>("System.RuntimeMethodHandle::IsAsyncMethod"),
  };
  return natives;
}

}  // namespace hunch::runtime::net11
