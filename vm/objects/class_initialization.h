#pragma once

namespace hunch::vm {

class Module;
class Type;

// Runs the static constructor of `type` unless that has been done, after its module's initializer. Managed mode.
//
// Waits if another thread is running it. Returns early, with the type unfinished, if this thread is running it or if
// waiting would deadlock. If the constructor threw, now or before, throws its TypeInitializationException as a
// PendingException.
void ensure_initialized(Type* type);

// Likewise for the static constructor of `<Module>`.
void ensure_module_initialized(Module* module);

}  // namespace hunch::vm
