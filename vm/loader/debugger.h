#pragma once

#include <cstdint>
#include <string_view>

namespace hunch::vm {

class Method;
class Module;
struct Object;

// What the runtime asks of a debugger, and tells it. `World::debugger` is null unless one is attached. One that has
// detached may still be called, by a thread that read the pointer just before.
class Debugger {
 public:
  // An exception's handler is known by its frame pointer, and these two are above every frame.
  static constexpr uintptr_t caught_by_runtime = UINTPTR_MAX - 1;
  static constexpr uintptr_t unhandled = UINTPTR_MAX;

  virtual ~Debugger() = default;

  // Any thread, in either mode.
  virtual bool has_symbols(Module& module) = 0;
  virtual bool is_debugging(Method* method) = 0;  // If so, it must stay in tier 0, and must not be inlined.

  // The rest are about the calling thread, which is in managed mode. Each may stop it for as long as the user likes.

  // A method that is being debugged is called often.
  virtual void note_callers() = 0;

  // These two may leave an abort pending.
  virtual void reach_step_point() = 0;
  virtual void reach_await(Object* continuation, bool is_resumed) = 0;

  virtual void exception_thrown(Object* exception, uintptr_t handler) = 0;
  virtual void break_here() = 0;
  virtual void log(std::string_view text) = 0;

  // Waits while the program is stopped. It runs no managed code, but collections may pass.
  virtual void wait_while_stopped() = 0;
};

// Whether the compiler's optimisations were off, as in the Debug configuration.
bool is_debug_build(const Module& module);

// Whether the method's tier-0 code gets step points, and keeps all its variables in its frame. A debug build's always
// does, so that a debugger which attaches later can step through the calls that are already running.
bool needs_step_points(Method* method);

}  // namespace hunch::vm
