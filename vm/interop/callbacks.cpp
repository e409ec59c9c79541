#include "vm/interop/callbacks.h"

#include <algorithm>

#include "base/crash.h"
#include "gc/heap.h"
#include "vm/code/code_services.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/guarded.h"
#include "vm/execution/invoke.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/threads/unseen_order.h"
#include "vm/types/method.h"

namespace hunch::vm {
namespace {

Object* live_delegate(const Callback& callback) {
  if (callback.delegate == nullptr) return nullptr;
  if (void* delegate = callback.delegate->target) return static_cast<Object*>(delegate);
  fail(FailureKind::InvalidOperation, "A callback was made on a garbage collected delegate.");
}

// Nothing can be thrown through native code, so in a contained world it gets zeros.
void return_zeros(CallbackFrame* frame) {
  std::ranges::fill(frame->generals, 0);
  std::ranges::fill(frame->floats, 0);
}

void finish_failed_callback(const Callback* callback, CallbackFrame* frame) noexcept {
  if (!callback->world.containment) abort_as_explained();  // The unwinder has said why.
  Thread::current().pending_exception = nullptr;
  Thread::current().enter_native_mode();
  return_zeros(frame);
}

}  // namespace

bool is_unmanaged_callers_only(Method* method) {
  return method->is_static() && method->kind() == MethodKind::Defined &&
         method->has_attribute("System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute");
}

const void* make_thunk(Callback& callback) {
  if (!sanitizes_threads) callback.finish = finish_failed_callback;
  return callback.world.code->provider.make_callback_thunk(&callback);
}

const void* callback_address(Method* method) {
  CodeServices& code = *method->world().code;
  Method* stub = method->stub(StubKind::Callback);
  LoadContext& context = method->context();
  return code.remember(code.callback_thunks, method,
                       [&] { return make_thunk(*context.make<Callback>(method->world(), stub, nullptr, &context)); });
}

void run_callback(const Callback* callback, CallbackFrame* frame) noexcept {
  World& world = callback->world;
  Thread* attached = Thread::current_or_null();
  Thread& thread = attached != nullptr && &attached->world() == &world ? *attached : world.threads->attach();
  const ManagedScope managed;
  try {
    const Root<> delegate(live_delegate(*callback));
    const void* code = callback->stub->entry.load(std::memory_order_acquire);
    if (code == world.code->stubs.compile) code = world.code->provider.code_for(callback->stub);
    enter_managed_code(code, frame, callback->delegate, false);
    if (thread.pending_exception == nullptr) return;
    thread.pending_exception = nullptr;
  } catch (...) {
    set_pending_from_caught_exception();
    give_up_on_pending_exception();
  }
  return_zeros(frame);
}

}  // namespace hunch::vm
