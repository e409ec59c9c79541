#pragma once

#include <functional>
#include <set>

#include "runtime/debugger/breakpoints.h"
#include "runtime/debugger/halt.h"
#include "runtime/debugger/stepper.h"
#include "vm/loader/debugger.h"

namespace hunch::runtime::debugger {

// Why the program has stopped.
struct Stop {
  std::string_view reason;  // In the protocol's words.
  std::string description;
  std::vector<int> breakpoint_ids;
  vm::Object** exception = nullptr;  // A root, until the program goes on.
  std::string_view break_mode;
  uint32_t thread_id = 0;
};

constexpr std::string_view break_description = "Paused by Debugger.Break";

// Whom the debugger tells. Any thread may call, and none of these waits for a collection.
class Editor {
 public:
  virtual ~Editor() = default;

  virtual void stopped(const Stop& stop) = 0;
  virtual void show(std::string_view text) = 0;
  virtual void breakpoint_changed(const BreakpointStatus& status) = 0;
};

struct ExceptionFilters {
  bool all = false;
  bool user_unhandled = false;  // The program's frames let it through, and the class library catches it.
};

// Decides where the program stops, and which methods must stay in tier 0 for that. docs/debugging.md has the design.
// One serves each editor in turn, and lasts as long as its world.
class Debugger final : public vm::Debugger {
 public:
  // `review_code` takes back the code that hides what `is_debugging`.
  Debugger(vm::World& world, std::function<void()> review_code);

  // These are for the one thread that serves the editor. It is attached, and in native mode.
  void attach(std::shared_ptr<Editor> editor);
  void detach();
  std::vector<BreakpointStatus> set_breakpoints(BreakpointRequest::Kind kind, std::string_view path,
                                                const Breakpoints::Wanted& wanted);
  void set_exception_filters(ExceptionFilters filters) { filters_ = filters; }
  void pause(uint32_t thread_id);
  void resume(Step step, uint32_t thread_id, std::span<const inspection::Frame> stack);

  bool has_symbols(vm::Module& module) override { return symbols.find(module) != nullptr; }
  bool is_debugging(vm::Method* method) override;
  void note_callers() override;
  void reach_step_point() override;
  void reach_await(vm::Object* continuation, bool is_resumed) override;
  void exception_thrown(vm::Object* exception, uintptr_t handler) override;
  void break_here() override;
  void log(std::string_view text) override;
  void wait_while_stopped() override;

  vm::World& world;
  SymbolStore symbols;
  Breakpoints breakpoints;
  inspection::Watchdog watchdog;
  Halt halt{world};

 private:
  using MethodKey = std::pair<const vm::Module*, vm::Token>;

  std::shared_ptr<Editor> editor() const;
  void report(const std::vector<BreakpointStatus>& changes);
  void arm();
  void review_code();
  void keep_debuggable(const inspection::Frame& frame);
  void forget_callers();
  std::vector<std::shared_ptr<Breakpoint>> pass_breakpoints(const inspection::Frame& frame, Stop& stop);
  bool begin_halt();
  void announce(const Stop& stop);
  void stop_here(Stop stop, FunctionRef<bool()> is_still_wanted);
  void end_step(Step step);

  const std::function<void()> review_code_;
  Stepper stepper_{world, symbols, watchdog};
  std::atomic<ExceptionFilters> filters_;
  std::atomic<bool> is_reviewing_ = false;
  std::mutex arming_mutex_;
  mutable std::mutex mutex_;  // For the rest. Nothing else is locked under it.
  std::shared_ptr<Editor> editor_;
  std::set<MethodKey> callers_;  // Of what is being debugged. Their variables are about to be looked at.
};

}  // namespace hunch::runtime::debugger
