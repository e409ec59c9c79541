#pragma once

#include <mutex>
#include <unordered_map>

#include "base/function_ref.h"
#include "vm/code/class_hierarchy.h"
#include "vm/code/code_space.h"
#include "vm/code/native_binding.h"
#include "vm/code/stubs.h"
#include "vm/loader/intern_table.h"
#include "vm/threads/compilation_totals.h"

namespace hunch::vm {

struct Callback;
struct MethodState;
struct MissCounter;
struct SideExit;
struct TailCallRelay;
struct ValueLayout;

// How the VM asks for machine code. Each function may block for a while, and may throw a Failure.
class CodeProvider {
 public:
  virtual ~CodeProvider() = default;

  // Compiles the method if it has no code yet.
  virtual const void* code_for(Method* method) = 0;
  // Keeps the slot of the class's vtable leading to the target's code.
  virtual void fill_slot(Type* type, uint32_t slot, Method* target) = 0;
  virtual const void* compile_relay(const TailCallRelay& relay) = 0;
  // A native function that calls `run_callback` for `callback`.
  virtual const void* make_callback_thunk(const Callback* callback) = 0;

  // Tier-0 code has used up a counter.
  virtual void method_is_hot(MethodState& state) = 0;
  // Returns a cell that holds code to finish the method with, or null to stay in `running` for now.
  virtual const void* loop_is_hot(MethodState& state, const Code& running, uint32_t il_offset) = 0;
  // Returns such a cell with tier-0 code, for a frame that `source` began and that a debugger needs to see.
  virtual const void* leave_loop(MethodState& state, const Code& source, uint32_t il_offset) = 0;
  // Tier-1 code has used up a counter, at a site that met `target`. Returns whether the site's loop exit is ready.
  virtual bool guess_missed(MissCounter& counter, const void* target) = 0;
  // `code` has been patched, so it is right but slower. A type is loading, so this neither blocks nor throws.
  virtual void assumption_failed(const Code& code) noexcept = 0;
  // Gives the exit its continuation, if it has none yet.
  virtual void take_side_exit(SideExit& exit) = 0;

  // Gives a method that has no profile the one that an earlier run saved, if there is one. Native mode.
  virtual void restore_profile(Method* method) = 0;

  // The code being made for `method` throws where a token did not resolve, but that may change.
  virtual void note_unresolved(Method* method) = 0;
  // Has each such method compiled again at its next call.
  virtual void retry_unresolved() = 0;

  // Drops the work that waits for methods of dead contexts.
  virtual void forget_dead_methods() = 0;

  // The C++ function that stands for a method of CoreLib.
  virtual NativeBinding find_native(Method* method) = 0;
};

// A world's machine code.
class CodeServices {
 public:
  explicit CodeServices(CodeProvider& provider) : provider(provider) {}

  CodeProvider& provider;
  CodeSpace space;
  ClassHierarchy hierarchy{*this};
  Stubs stubs{};
  CompilationTotals compiled;

  InternTable<std::atomic<const void*>> families;  // See family_cell().

  using MethodCache = std::unordered_map<const Method*, const void*>;

  // Makes the method's entry the first time, under the lock, and drops it when the method unloads.
  const void* remember(MethodCache& cache, Method* method, FunctionRef<const void*()> make);

  std::mutex cache_mutex;
  std::unordered_map<const Type*, const ValueLayout*> layouts;
  MethodCache callback_thunks;
  MethodCache import_cells;
};

}  // namespace hunch::vm
