#include "vm/interop/callbacks.h"

#include "vm/code/code_services.h"
#include "vm/code/guarded.h"
#include "vm/code/invoke.h"
#include "vm/exceptions/exceptions.h"
#include "vm/threads/thread_registry.h"
#include "vm/types/method.h"
#include "vm/world.h"

namespace hunch::vm {

bool is_unmanaged_callers_only(Method* method) {
  return method->is_static() && method->kind() == MethodKind::Defined &&
         method->has_attribute("System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute");
}

const void* callback_address(Method* method) {
  CodeServices& code = *method->world().code;
  const std::lock_guard lock(code.cache_mutex);
  const void*& thunk = code.callback_thunks[method];
  if (!thunk) thunk = code.provider.make_callback_thunk(method);
  return thunk;
}

void run_callback(Method* method, CallbackFrame* frame) noexcept {
  World& world = method->world();
  const bool is_visitor = Thread::current_or_null() == nullptr;
  if (is_visitor) world.threads->attach();
  {
    const ManagedScope managed;
    try {
      enter_managed_code(world.code->provider.code_for(method->stub(StubKind::Callback)), frame, nullptr, false);
    } catch (...) {
      set_pending_from_caught_exception();
      report_unhandled_exception(take_pending_exception());
    }
  }
  if (is_visitor) world.threads->detach();
}

}  // namespace hunch::vm
