// Calls of the runtime's helpers, and the instructions that are only a test in front of one.
#include "jit/codegen/emitter.h"
#include "jit/codegen/fields.h"
#include "vm/jit_interface/layouts.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

using vm::Helper;

Immediate number_of(Helper helper) { return {static_cast<int64_t>(helper)}; }

vm::FailureKind failure_of(const Instruction* check) {
  switch (check->opcode) {
    case Opcode::ThrowIf: return static_cast<vm::FailureKind>(check->immediate);
    case Opcode::NullCheck: return vm::FailureKind::NullReference;
    case Opcode::BoundsCheck: return vm::FailureKind::IndexOutOfRange;
    default: return vm::FailureKind::Overflow;
  }
}

}  // namespace

void Emitter::set_helper_argument(size_t index, const HelperArgument& argument) {
  const Memory place = of_thread(thread_fields::helper_arguments).plus(static_cast<int32_t>(8 * index));
  std::visit(
      [&]<typename Kind>(const Kind& value) {
        if constexpr (!std::is_same_v<Kind, std::monostate>) assembler_.store(place, value);
      },
      argument);
}

void Emitter::enter_helper(Helper helper, const HelperArgument& first, const HelperArgument& second) {
  prepare_for_call();
  set_helper_argument(0, first);
  set_helper_argument(1, second);
  assembler_.load(scratch_, number_of(helper));
  assembler_.call(of_thread(thread_fields::runtime_stub));
  record_safepoint();
}

void Emitter::call_helper(Helper helper, const HelperArgument& first, const HelperArgument& second) {
  for (const Move& save : assignment().vector_saves) move(save);
  enter_helper(helper, first, second);
  if (current_->type != ValueType::Void) assembler_.load(out(), scratch_);
  for (const Move& save : assignment().vector_saves) move({save.from, save.to, save.size_in_bytes});
}

CodeLabel Emitter::defer_throw() {
  return defer([this] { enter_helper(Helper::ThrowKind, Immediate{static_cast<int64_t>(failure_of(current_))}); });
}

void Emitter::check_stack_room(bool has_saved_registers) {
  const CodeLabel overflow = defer([=, this] {
    // The helper is entered in this method's place.
    if (has_saved_registers) {
      leave_frame();
    } else {
      assembler_.pop_frame();
    }
    assembler_.load(scratch_, number_of(Helper::StackOverflow));
    assembler_.jump_to(of_thread(thread_fields::runtime_stub));
  });
  assembler_.branch(Condition::Below, scratch_, of_thread(thread_fields::stack_floor), overflow);
}

void Emitter::expand_runtime_call() {
  for (size_t index = 0; index < current_->operand_count; index++) {
    if (is_encoded(index)) move({Storage::in(scratch_), Storage::of_floating(current_->operand(index))});
    set_helper_argument(index, is_encoded(index) ? scratch_ : in(index));
  }
  call_helper(static_cast<Helper>(current_->immediate));
}

void Emitter::expand_null_check() {
  // A byref may point just past mapped memory, so it must not be touched.
  if (current_->operand(0)->type != ValueType::Ref) return branch_if_zero(in(0), defer_throw());
  safepoints_.push_back({assembler_.offset() + 1, current_});
  assembler_.touch(in(0));
}

void Emitter::expand_poll() {
  const CodeLabel done = assembler_.new_label();
  assembler_.branch(Condition::Below, machine_.stack_pointer, of_thread(thread_fields::poll_limit),
                    defer_helper(Helper::Poll, done));
  assembler_.bind(done);
}

void Emitter::expand_step_point() {
  const CodeLabel done = assembler_.new_label();
  const Memory cell = of_thread(thread_fields::first_step_cell).plus(static_cast<int32_t>(current_->immediate));
  assembler_.branch(Condition::NotEqual, cell, Immediate{0}, defer_helper(Helper::ReachStepPoint, done));
  assembler_.bind(done);
}

void Emitter::expand_count() {
  if (current_->is(Opcode::Count))
    return assembler_.count_up(Reference::to(Symbol::Data, reinterpret_cast<const void*>(current_->immediate)));
  const Reference state = Reference::to(Symbol::State, current_->method);
  const CodeLabel done = assembler_.new_label();
  assembler_.count_down(state.plus(offsetof(vm::MethodState, calls_left)),
                        defer_helper(Helper::MethodIsHot, done, state));
  assembler_.bind(done);
}

void Emitter::expand_count_miss() {
  const auto* counter = reinterpret_cast<const vm::MissCounter*>(current_->immediate);
  // Saved code finds its counter through the exit.
  const Reference record = counter->loop_exit ? Reference::to(Symbol::MissCounter, counter->loop_exit)
                                              : Reference::to(Symbol::Data, counter);
  const CodeLabel done = assembler_.new_label();
  assembler_.count_down(record.plus(offsetof(vm::MissCounter, misses_left)),
                        defer_helper(Helper::GuessMissed, done, record, in(0)));
  if (current_->type != ValueType::Void) assembler_.load(out(), Immediate{0});
  assembler_.bind(done);
}

void Emitter::expand_initialize_class() {
  const Reference type = class_reference();
  const CodeLabel done = assembler_.new_label();
  assembler_.branch_unless_one(type.plus(offsetof(vm::Type, initialization_state)),
                               defer_helper(Helper::InitializeClass, done, type));
  assembler_.bind(done);
}

void Emitter::expand_thread_static() {
  const CodeLabel done = assembler_.new_label();
  const CodeLabel slow = defer_helper(Helper::ThreadStatic, done, Reference::to(Symbol::Field, current_->field));
  assembler_.load(scratch_, Reference::to(Symbol::ThreadStaticIndex, current_->field));
  assembler_.branch(Condition::BelowEqual, of_thread(thread_fields::static_count), scratch_, slow);
  assembler_.load(out(), of_thread(thread_fields::statics));
  assembler_.load(out(), Memory{.base = out(), .index = scratch_, .scale = 8});
  branch_if_zero(out(), slow);
  assembler_.bind(done);
}

}  // namespace hunch::jit
