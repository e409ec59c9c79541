#include "vm/loader/debugger.h"

#include "vm/failure.h"
#include "vm/loader/class_library.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"

namespace hunch::vm {
namespace {

// Both constructors leave the answer in the same bit: DebuggingModes.DisableOptimizations, or the second bool.
bool disables_optimizations(const Module& module) try {
  if (module.builder() != nullptr || is_of_class_library(module)) return false;
  const std::optional<Bytes> arguments =
      module.metadata().find_attribute(make_token(Table::Assembly, 1), {"System.Diagnostics", "DebuggableAttribute"});
  return arguments && arguments->size() > 3 && ((*arguments)[3] & 1) != 0;
} catch (const Failure&) {
  return false;  // The program runs as well with a damaged attribute as with none.
}

}  // namespace

bool is_debug_build(const Module& module) {
  using enum Module::Build;
  if (module.known_build.load(std::memory_order_relaxed) == Unknown)
    module.known_build.store(disables_optimizations(module) ? Debug : Release, std::memory_order_relaxed);
  return module.known_build.load(std::memory_order_relaxed) == Debug;
}

bool needs_step_points(Method* method) {
  const Method* source = method->source();
  if (source->kind() != MethodKind::Defined) return false;
  Debugger* debugger = source->world().debugger;
  // The debugger comes first, since it binds its breakpoints when it first hears of a module.
  return (debugger != nullptr && debugger->has_symbols(*source->module())) || is_debug_build(*source->module());
}

}  // namespace hunch::vm
