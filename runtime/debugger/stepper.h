#pragma once

#include <atomic>
#include <mutex>
#include <span>

#include "runtime/inspection/frame.h"
#include "runtime/symbols/symbol_store.h"

namespace hunch::runtime::debugger {

enum class Step : uint8_t { None, In, Over, Out, Pause };  // A pause ends at the next statement of any thread.

// Decides at which step point a step ends. While there is one, every step point is armed.
//
// A step follows one activation, its origin. It ends at the origin's next statement unless it is a step out, at the
// first statement of a callee if it is a step in, and anywhere in a caller. If the origin awaits, the step lies still
// until that very activation is resumed, on whatever thread. Once resumed it has no caller but the scheduler, so the
// step goes on to the method that its end resumes.
class Stepper {
 public:
  Stepper(vm::World& world, SymbolStore& symbols, inspection::Watchdog& watchdog)
      : world_(world), symbols_(symbols), watchdog_(watchdog) {}

  // The program is stopped, unless it is a pause.
  void begin(Step step, uint32_t thread_id, std::span<const inspection::Frame> stack);
  void cancel() { step_ = Step::None; }

  Step step() const { return step_; }

  // Whether it might end in any method at all.
  bool may_end_anywhere() const { return step_ != Step::None && may_end_anywhere_; }

  // For the calling thread's newest frame. The second is for runtime async.
  bool ends_at(const inspection::Frame& frame, const MethodSymbols& symbols);
  bool ends_at_await(const inspection::Frame& frame, vm::Object* continuation, bool is_resumed);

 private:
  struct Origin {
    uint32_t thread_id;
    vm::Method* method;
    uintptr_t position;
    bool is_resumed;
    bool is_suspended;
  };

  Origin origin_at(uint32_t thread_id, std::span<const inspection::Frame> stack);
  Origin origin() const;
  void set_origin(const Origin& origin);
  bool has_finished(const Origin& origin, const inspection::Frame& resumed);
  vm::Object* identity_of_state_machine(const inspection::Frame& frame);
  bool note_await(const inspection::Frame& frame, bool is_resumed, FunctionRef<vm::Object*()> identity);

  vm::World& world_;
  SymbolStore& symbols_;
  inspection::Watchdog& watchdog_;
  std::atomic<Step> step_ = Step::None;
  std::atomic<bool> may_end_anywhere_ = false;
  mutable std::mutex mutex_;
  Origin origin_{};
  gc::Handle* suspended_ = nullptr;  // Weak. What tells the origin from other activations while it waits.
};

}  // namespace hunch::runtime::debugger
