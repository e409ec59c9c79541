#include "vm/jit_interface/debugging.h"

#include "vm/loader/class_library.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"

namespace hunch::vm {

bool is_being_debugged(Method* method) {
  Debugger* debugger = method->world().debugger;
  return debugger != nullptr && debugger->is_debugging(method);
}

bool may_have_symbols(const Method* method) {
  return method->module() != nullptr && !is_of_class_library(*method->module());
}

}  // namespace hunch::vm
