// What Tiering does for a debugger: it takes back the code that hides what is being debugged, and no other.
#include <algorithm>

#include "base/os_code.h"
#include "runtime/tiering/tiering.h"
#include "vm/failure.h"
#include "vm/loader/debugger.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

bool has_symbols(vm::Debugger& debugger, vm::Method* method) {
  return method->source()->kind() == vm::MethodKind::Defined && debugger.has_symbols(*method->module());
}

}  // namespace

bool Tiering::hides_from_debugger(const void* start) const {
  vm::Debugger* debugger = world_.debugger;
  const vm::Code* code = debugger != nullptr ? services_.space.find(reinterpret_cast<uintptr_t>(start)) : nullptr;
  if (code == nullptr || code->has_step_points) return false;
  if (code->tier != vm::Tier::Optimized) return has_symbols(*debugger, code->methods[0].method);
  return !code->lists_inlinees || std::ranges::any_of(code->methods, [&](const vm::InlinedMethod& inlined) {
    return debugger->is_debugging(inlined.method);
  });
}

// A direct call cannot be aimed at the stub that compiles, so the new code is made at once.
void Tiering::start_over(TierSubject subject, vm::Method* method) {
  if (subject.osr_entry) return machine_.drop_osr_entries(*subject.method_state);
  const void* code = compiler_.try_compile(first_unit(method)).code;
  if (code == nullptr) return;
  if (vm::MethodState* state = method->state.load()) {
    state->has_portable_code = false;
    state->calls_left = 0;
    machine_.advance({state}, TierEvent::Invalidated, code);
  } else {
    method->entry = code;
  }
  aim_calls_at(method);
}

void Tiering::review_code() {
  vm::Debugger* debugger = world_.debugger;
  if (debugger == nullptr) return;
  close_cache();  // Portable code does not list all that it has inlined.
  const vm::Unloader::Postponement keeps_bodies(*world_.unloader);
  for (const vm::Code* code : services_.space.bodies()) {
    vm::Method* method = code->methods[0].method;
    vm::MethodState* state = method->state.load();
    if (method->context().is_dead()) continue;
    const bool hides = hides_from_debugger(code->start);
    if (hides && method->entry == code->start) start_over({state}, method);
    if (state == nullptr) continue;
    if (hides && code->tier != vm::Tier::Optimized) state->iterations_left = 0;
    // The program's own loops all leave, since any may turn out to be a caller of what is being debugged.
    const bool is_own_loop = code->tier == vm::Tier::Optimized && has_symbols(*debugger, method);
    if (code->entry_kind == vm::EntryKind::Osr && (hides || is_own_loop)) machine_.drop_osr_entries(*state);
  }
  direct_calls_.catch_up();
  std::ignore = os::synchronize_all_processors();
}

const void* Tiering::leave_loop(vm::MethodState& state, const vm::Code& source, uint32_t il_offset) {
  const void* code = compiler_.compile(
      {state.method, vm::Tier::Baseline, true, vm::EntryKind::Osr, il_offset, source.variable_offsets});
  state.iterations_left = thresholds_.iterations_until_warm;
  return state.method->context().make<vm::OsrEntry>(code, il_offset, &source);
}

}  // namespace hunch::runtime
