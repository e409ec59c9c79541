#pragma once

#include <cstdint>

namespace hunch::gc {
struct Handle;
}

namespace hunch::vm {

class LoadContext;
class Method;
class World;

// The argument registers of a call from native code. The results go back through the first of each kind.
struct CallbackFrame {
  uint64_t generals[8];
  uint64_t floats[8];
  uint64_t* stack_arguments;
  void* result_pointer;  // For a result that does not come back in registers.
};

struct Callback;

// What a thunk usually calls. An exception that the managed code does not catch is unhandled.
void run_callback(const Callback* callback, CallbackFrame* frame) noexcept;

// What one thunk calls.
struct Callback {
  World& world;
  Method* stub;                  // Of StubKind::Callback or StubKind::HostEntry.
  gc::Handle* delegate;          // Weak. Null if the stub's target is static.
  LoadContext* owner = nullptr;  // Frees the thunk. Those of delegates are reused instead.
  decltype(&run_callback) run = run_callback;

  // If this is set, the thunk may do the usual work of `run` itself, and call the compiled stub.
  // When that leaves an exception or a request behind, it has this function end the call, from managed mode.
  decltype(&run_callback) finish = nullptr;
};

// For a callback of StubKind::Callback, which must outlive the C function that this returns.
const void* make_thunk(Callback& callback);

bool is_unmanaged_callers_only(Method* method);

// A C function that calls the static `method`, from any thread. Each method has one.
const void* callback_address(Method* method);

}  // namespace hunch::vm
