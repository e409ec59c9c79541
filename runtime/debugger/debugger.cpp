#include "runtime/debugger/debugger.h"

#include <algorithm>
#include <thread>

#include "runtime/inspection/display.h"
#include "runtime/inspection/operators.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/objects/root.h"
#include "vm/threads/abort_request.h"
#include "vm/threads/suspension.h"
#include "vm/types/method.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime::debugger {
namespace {

using inspection::Frame;
using inspection::Watchdog;
using namespace std::chrono_literals;

// How long a pause waits for a thread to come to a statement, and a stop for the others to come to rest.
constexpr auto longest_wait_for_statement = 200ms;
constexpr auto longest_wait_for_rest = 50ms;

void wait_until(std::chrono::milliseconds patience, FunctionRef<bool()> is_over) {
  for (; patience > 0ms && !is_over(); patience--) std::this_thread::sleep_for(1ms);
}

std::optional<Frame> find_frame(FunctionRef<bool(const Frame&)> is_wanted) {
  std::optional<Frame> found;
  inspection::for_each_activation(vm::Thread::current(), [&](const Frame& frame) {
    if (is_wanted(frame)) found = frame;
    return !found;
  });
  return found;
}

std::optional<Frame> newest_frame() {
  return find_frame([](const Frame&) { return true; });
}

constexpr auto nothing = [] {};

}  // namespace

Debugger::Debugger(vm::World& world, std::function<void()> review_code)
    : world(world),
      symbols(
          {.found = [this](vm::Module& module, const PortablePdb& pdb) { report(breakpoints.add_module(module, pdb)); },
           .is_unreadable =
               [this](vm::Module& module, const std::string& reason) {
                 if (const std::shared_ptr<Editor> told = editor())
                   told->show(
                       fmt::format("The symbols of {} cannot be read: {}.\n", module.assembly()->name(), reason));
               },
           .unloads = [this](vm::Module& module) { report(breakpoints.remove_module(module)); }}),
      review_code_(std::move(review_code)) {}

std::shared_ptr<Editor> Debugger::editor() const {
  const std::lock_guard lock(mutex_);
  return editor_;
}

void Debugger::report(const std::vector<BreakpointStatus>& changes) {
  arm();
  if (const std::shared_ptr<Editor> told = editor()) {
    for (const BreakpointStatus& status : changes) told->breakpoint_changed(status);
  }
}

void Debugger::arm() {
  const std::lock_guard lock(arming_mutex_);
  const bool is_halted = halt.is_on();
  const bool wants_all = is_halted || stepper_.step() != Step::None;
  world.suspension->arm_for_debugger(wants_all ? vm::StepCells().set() : breakpoints.cells(), is_halted);
}

// A stop alone takes no code back.
void Debugger::review_code() {
  is_reviewing_ = true;
  review_code_();
  is_reviewing_ = false;
}

void Debugger::attach(std::shared_ptr<Editor> editor) {
  {
    const std::lock_guard lock(mutex_);
    editor_ = std::move(editor);
  }
  world.debugger = this;
  review_code();
}

void Debugger::detach() {
  world.debugger = nullptr;
  {
    const std::lock_guard lock(mutex_);
    editor_ = nullptr;
  }
  breakpoints.clear();
  filters_ = ExceptionFilters();
  resume(Step::None, 0, {});
}

std::vector<BreakpointStatus> Debugger::set_breakpoints(BreakpointRequest::Kind kind, std::string_view path,
                                                        const Breakpoints::Wanted& wanted) {
  // Those that load later are found when their first method is compiled.
  const vm::Unloader::Postponement keeps_modules(*world.unloader);
  std::vector<vm::Assembly*> assemblies = world.loaded_assemblies();
  {
    const vm::ManagedScope managed;
    for (const vm::LoadContext* context : world.unloader->live_contexts())
      std::ranges::copy(context->assemblies(), std::back_inserter(assemblies));
  }
  for (vm::Assembly* assembly : assemblies) symbols.find(*assembly->module());

  std::vector<BreakpointStatus> statuses = breakpoints.replace(kind, path, wanted);
  if (stepper_.step() == Step::None) forget_callers();
  arm();
  if (!wanted.empty()) review_code();
  return statuses;
}

bool Debugger::is_debugging(vm::Method* method) {
  if (symbols.find(method) == nullptr) return false;
  // While it is stopped, only step points can end an evaluation that recurses for ever.
  if ((halt.is_on() && !is_reviewing_) || stepper_.may_end_anywhere()) return true;
  const MethodKey key(method->module(), method->source()->token());
  if (breakpoints.has_any_in(key.first, key.second)) return true;
  const std::lock_guard lock(mutex_);
  return callers_.contains(key);
}

void Debugger::keep_debuggable(const Frame& frame) {
  if (!frame.is_of_program()) return;
  const std::lock_guard lock(mutex_);
  callers_.emplace(frame.method->module(), frame.method->token());
}

void Debugger::forget_callers() {
  const std::lock_guard lock(mutex_);
  callers_.clear();
}

void Debugger::note_callers() {
  if (halt.is_on() || stepper_.may_end_anywhere()) return;
  inspection::for_each_activation(vm::Thread::current(), [&](const Frame& frame) {
    keep_debuggable(frame);
    return true;
  });
}

bool Debugger::begin_halt() {
  if (!halt.begin()) return false;
  stepper_.cancel();
  arm();
  return true;
}

void Debugger::announce(const Stop& stop) {
  wait_until(longest_wait_for_rest, [&] {
    bool is_at_rest = true;
    world.suspension->for_each_running_thread([&](vm::Thread& thread) { is_at_rest &= !thread.is_in_managed_mode(); });
    return is_at_rest;
  });
  if (const std::shared_ptr<Editor> told = editor()) return told->stopped(stop);
  halt.end();  // The editor has just left.
  arm();
}

// Threads that stop together take turns.
void Debugger::stop_here(Stop stop, FunctionRef<bool()> is_still_wanted) {
  stop.thread_id = vm::Thread::current().id;
  while (is_still_wanted() && editor()) {
    if (begin_halt()) return void(halt.wait(Halt::Jobs::Taken, [&] { announce(stop); }));
    halt.wait(Halt::Jobs::Taken, nothing);
  }
}

void Debugger::pause(uint32_t thread_id) {
  if (halt.is_on()) return;
  stepper_.begin(Step::Pause, 0, {});
  arm();
  review_code();
  wait_until(longest_wait_for_statement, [&] { return halt.is_on(); });
  if (begin_halt()) announce({.reason = "pause", .thread_id = thread_id});
}

void Debugger::resume(Step step, uint32_t thread_id, std::span<const Frame> stack) {
  if (step == Step::None) {
    stepper_.cancel();
    forget_callers();
  } else {
    for (const Frame& frame : stack) keep_debuggable(frame);
    stepper_.begin(step, thread_id, stack);
  }
  if (step != Step::None) review_code();
  halt.end();
  arm();
}

// Returns those that stop the program. A condition that cannot be evaluated does, and says why.
std::vector<std::shared_ptr<Breakpoint>> Debugger::pass_breakpoints(const Frame& frame, Stop& stop) {
  std::vector<std::shared_ptr<Breakpoint>> hits =
      breakpoints.find(frame.method->module(), frame.method->token(), frame.il_offset);
  std::erase_if(hits, [&](const std::shared_ptr<Breakpoint>& breakpoint) {
    const BreakpointRequest& request = breakpoint->request;
    inspection::Workspace workspace(world, watchdog);
    try {
      const bool needs_scope = breakpoint->condition || !request.log_message.empty();
      const inspection::Scope scope = needs_scope ? scope_of(workspace, symbols, frame) : inspection::Scope();
      if (breakpoint->condition && !is_true(workspace, evaluate(workspace, scope, *breakpoint->condition))) return true;
      if (!breakpoint->count_hit()) return true;
      if (request.log_message.empty()) return false;
      inspection::explaining_failures([&] { log(fill_in(workspace, scope, request.log_message) + '\n'); });
      return true;
    } catch (const Error& error) {
      stop.description = fmt::format("The condition '{}' failed: {}", request.condition, error.reason);
      log(stop.description + '\n');
      return false;
    }
  });
  return hits;
}

void Debugger::reach_step_point() {
  if (Watchdog::is_evaluating()) return Watchdog::check_evaluation();
  // A step that begins while the thread waits here begins from here.
  const bool has_waited = halt.wait(Halt::Jobs::Taken, nothing);
  const std::optional<Frame> frame = newest_frame();
  const MethodSymbols* method = frame ? symbols.find(frame->method) : nullptr;
  if (!frame || method == nullptr || vm::abort_reason() != vm::AbortReason::None) return;

  Stop stop;
  std::vector<std::shared_ptr<Breakpoint>> hits = pass_breakpoints(*frame, stop);
  if (!hits.empty()) {
    using enum BreakpointRequest::Kind;
    for (const auto& hit : hits) {
      if (hit->request.kind != Entry) stop.breakpoint_ids.push_back(hit->id);
    }
    const auto has = [&](auto kind) {
      return std::ranges::any_of(hits, [&](const auto& hit) { return hit->request.kind == kind; });
    };
    stop.reason = has(Entry) ? "entry" : has(Line) ? "breakpoint" : "function breakpoint";
    if (has(Entry)) breakpoints.replace(Entry, {}, {});
    return stop_here(std::move(stop), [&] {
      return has(Entry) || std::ranges::any_of(hits, [](const auto& hit) { return !hit->is_removed; });
    });
  }
  const Step step = stepper_.step();
  if (!has_waited && stepper_.ends_at(*frame, *method)) end_step(step);
}

// If another thread stops first, that ends the step.
void Debugger::end_step(Step step) {
  bool is_first_try = true;
  stop_here({step == Step::Pause ? "pause" : "step"},
            [&] { return std::exchange(is_first_try, false) && stepper_.step() != Step::None; });
}

void Debugger::reach_await(vm::Object* continuation, bool is_resumed) {
  const Step step = stepper_.step();
  if (step == Step::None || Watchdog::is_evaluating()) return;
  const std::optional<Frame> frame = newest_frame();
  if (frame && symbols.find(frame->method) != nullptr && stepper_.ends_at_await(*frame, continuation, is_resumed))
    end_step(step);
}

void Debugger::exception_thrown(vm::Object* exception, uintptr_t handler) {
  if (Watchdog::is_evaluating() || vm::abort_reason() != vm::AbortReason::None) return;
  std::string_view mode = "unhandled";
  if (handler != unhandled) {
    const ExceptionFilters filters = filters_;
    if (!filters.all && !filters.user_unhandled) return;
    // What the class library both throws and catches is its own business.
    const auto is_users = [&](const Frame& frame) { return symbols.find(frame.method) != nullptr; };
    const std::optional<Frame> crossed = find_frame(is_users);
    if (!crossed || crossed->frame_pointer > handler) return;
    const bool is_caught_by_user =
        find_frame([&](const Frame& frame) { return frame.frame_pointer == handler && is_users(frame); }).has_value();
    if (!filters.all && is_caught_by_user) return;
    mode = filters.all ? "always" : "userUnhandled";
  }
  vm::Root<> root(exception);
  stop_here({"exception", inspection::summarize_exception(exception), {}, root.address(), mode}, [] { return true; });
}

void Debugger::break_here() {
  if (!Watchdog::is_evaluating()) stop_here({"pause", std::string(break_description)}, [] { return true; });
}

void Debugger::log(std::string_view text) {
  const vm::NativeScope blocking;
  if (const std::shared_ptr<Editor> told = editor()) told->show(text);
}

void Debugger::wait_while_stopped() {
  if (!halt.is_on() || Watchdog::is_evaluating()) return;
  {
    const vm::ManagedScope managed;
    if (!find_frame([](const Frame& frame) { return frame.is_of_program(); })) return;
  }
  halt.wait(Halt::Jobs::Refused, nothing);
}

}  // namespace hunch::runtime::debugger
