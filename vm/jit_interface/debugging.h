#pragma once

#include "vm/loader/debugger.h"
#include "vm/threads/step_cells.h"

// What a debugger needs of compiled code.
namespace hunch::vm {

// See Debugger::is_debugging. An answer of no is not assumed: code that has inlined the method says so in its tables.
bool is_being_debugged(Method* method);

// Whether a debugger could ever stop in the method, which it cannot in the class library.
bool may_have_symbols(const Method* method);

}  // namespace hunch::vm
