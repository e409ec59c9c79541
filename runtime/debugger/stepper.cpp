#include "runtime/debugger/stepper.h"

#include <algorithm>

#include "gc/heap.h"
#include "runtime/inspection/members.h"
#include "vm/code/code.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime::debugger {
namespace {

using inspection::Frame;

// A state machine first runs under its builder's Start, which the programmer's method calls.
constexpr size_t frames_to_kickoff = 5;

vm::AsyncRole role_of(const Frame& frame) { return frame.code->methods[0].method->async_role(); }

bool is_stepped_through(const vm::Method* method) {
  for (const char* name : {"DebuggerHiddenAttribute", "DebuggerStepThroughAttribute", "DebuggerNonUserCodeAttribute"}) {
    if (method->has_attribute("System.Diagnostics", name) || method->owner()->has_attribute("System.Diagnostics", name))
      return true;
  }
  const bool is_accessor = method->name().starts_with("get_") || method->name().starts_with("set_");
  return is_accessor && method->has_attribute("System.Runtime.CompilerServices", "CompilerGeneratedAttribute");
}

}  // namespace

Stepper::Origin Stepper::origin_at(uint32_t thread_id, std::span<const Frame> stack) {
  const Frame& frame = stack[0];
  const MethodSymbols& symbols = *symbols_.find(frame.method);
  const auto is_kickoff = [&](const Frame& caller) {
    return caller.method->token() == symbols.kickoff && caller.method->module() == frame.method->module();
  };
  const bool is_resumed =
      symbols.resumptions.empty()
          ? role_of(frame) == vm::AsyncRole::Resumer
          : std::ranges::none_of(stack.first(std::min(stack.size(), frames_to_kickoff)), is_kickoff);
  if (!symbols.resumptions.empty() || role_of(frame) != vm::AsyncRole::None) may_end_anywhere_ = true;
  return {thread_id, frame.method, frame.position, is_resumed};
}

void Stepper::begin(Step step, uint32_t thread_id, std::span<const Frame> stack) {
  const auto first =
      std::ranges::find_if(stack, [&](const Frame& frame) { return symbols_.find(frame.method) != nullptr; });
  if (step != Step::Pause && first == stack.end()) step = Step::In;
  // A step out of the class library, or of what has no symbols, ends in the first frame that has.
  if (step == Step::Out && first != stack.begin()) step = Step::Over;
  may_end_anywhere_ = step == Step::In || step == Step::Pause;
  set_origin(first != stack.end() ? origin_at(thread_id, {first, stack.end()})
                                  : Origin{thread_id, nullptr, UINTPTR_MAX});
  step_ = step;
}

Stepper::Origin Stepper::origin() const {
  const std::lock_guard lock(mutex_);
  return origin_;
}

void Stepper::set_origin(const Origin& origin) {
  const std::lock_guard lock(mutex_);
  origin_ = origin;
}

bool Stepper::ends_at(const Frame& frame, const MethodSymbols& symbols) {
  const Step step = step_;
  if (step == Step::None) return false;
  const SequencePoint* statement = symbols.statement_around(frame.il_offset);
  const bool starts_statement = statement != nullptr && statement->il_offset == frame.il_offset;
  if (step == Step::Pause) return starts_statement;

  const bool is_resumed = std::ranges::count(symbols.resumptions, frame.il_offset) != 0;
  if ((is_resumed || std::ranges::count(symbols.suspensions, frame.il_offset) != 0) &&
      note_await(frame, is_resumed, [&] { return identity_of_state_machine(frame); }))
    return true;

  const Origin from = origin();
  vm::Thread& thread = vm::Thread::current();
  if (from.is_suspended || from.thread_id != thread.id) return false;
  if (frame.position == from.position && frame.method == from.method) return starts_statement && step != Step::Out;
  if (frame.position < from.position) return starts_statement && step == Step::In && !is_stepped_through(frame.method);
  if (from.is_resumed || is_stepped_through(frame.method)) return false;
  if (statement != nullptr) return true;

  // The caller is in the compiler's own code, so the step goes on from there.
  std::vector<Frame> stack;
  inspection::for_each_activation(thread, [&](const Frame& each) {
    stack.push_back(each);
    return stack.size() < frames_to_kickoff;
  });
  set_origin(origin_at(thread.id, stack));
  Step out = Step::Out;
  step_.compare_exchange_strong(out, Step::Over);
  return false;
}

bool Stepper::ends_at_await(const Frame& frame, vm::Object* continuation, bool is_resumed) {
  const Step step = step_;
  return step != Step::None && step != Step::Pause && note_await(frame, is_resumed, [&] { return continuation; });
}

// Returns whether this is what awaited the origin.
bool Stepper::note_await(const Frame& frame, bool is_resumed, FunctionRef<vm::Object*()> identity) {
  Origin from = origin();
  const uint32_t thread_id = vm::Thread::current().id;
  if (from.is_suspended) {
    if (!is_resumed || frame.method != from.method) return false;
    const vm::Object* resumed = identity();
    if (resumed == suspended_->target) set_origin({thread_id, frame.method, frame.position, true});
    return false;
  }
  if (from.thread_id != thread_id) return false;
  if (is_resumed) return from.is_resumed && has_finished(from, frame);
  if (frame.position != from.position || frame.method != from.method) return false;
  if (suspended_ == nullptr) suspended_ = world_.heap->new_handle(gc::HandleKind::Weak, nullptr);
  suspended_->set_target(identity());
  from.is_suspended = true;
  set_origin(from);
  return false;
}

// A statement of its own may resume others too, as by completing a task.
bool Stepper::has_finished(const Origin& origin, const Frame& resumed) {
  bool is_in_statement = false;
  if (resumed.position >= origin.position) return true;
  inspection::for_each_activation(vm::Thread::current(), [&](const Frame& frame) {
    if (frame.position == origin.position && frame.method == origin.method)
      is_in_statement = symbols_.find(frame.method)->statement_around(frame.il_offset) != nullptr;
    return frame.position <= origin.position;
  });
  return !is_in_statement;
}

// One that is a struct moves to the heap when it first waits, but its builder has an object that stays.
vm::Object* Stepper::identity_of_state_machine(const Frame& frame) try {
  const std::optional<inspection::Value> machine = inspection::variable_of(frame, 0);
  if (!machine || !machine->type->is_value_type()) return machine ? machine->object() : nullptr;
  inspection::Workspace workspace(world_, watchdog_);
  vm::Object* identity = nullptr;
  inspection::explaining_failures([&] {
    for (vm::Field* field : machine->type->instance_fields()) {
      const std::optional<inspection::Member> property =
          field->name() == "<>t__builder" ? inspection::find_member(field->type(), "ObjectIdForDebugger")
                                          : std::nullopt;
      if (!property) continue;
      const inspection::Place place = place_of(workspace, workspace.field(machine, field), *property);
      identity = workspace.read(place, inspection::Workspace::Demand::Explicit).object();
    }
  });
  return identity;
} catch (const Error&) {
  return nullptr;  // Then the first activation that is resumed is taken for it.
}

}  // namespace hunch::runtime::debugger
