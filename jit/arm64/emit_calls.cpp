#include "jit/arm64/emitter.h"
#include "vm/profile/method_state.h"
#include "vm/profile/miss_counter.h"
#include "vm/types/type.h"

namespace hunch::jit::arm64 {

using asmjit::Imm;

void Emitter::set_helper_argument(size_t index, const HelperArgument& argument) {
  const auto* reference = std::get_if<Reference>(&argument);
  const Operand value = reference ? scratch : std::get<Operand>(argument);
  if (value.isNone()) return;
  if (reference) load_reference(scratch, *reference);
  if (value.isImm()) load_constant(scratch, value.as<Imm>().value());
  as_.str(value.isImm() ? scratch : value.as<a64::Gp>().x(),
          HUNCH_THREAD_WORD(stack.helper_arguments).cloneAdjusted(static_cast<int64_t>(8 * index)));
}

// The answer comes back in the second scratch register. The others are as they were, or updated by the collector.
void Emitter::call_helper(vm::Helper helper) {
  save_vectors();
  as_.movz(second_scratch.w(), static_cast<uint32_t>(helper));
  as_.ldr(scratch, HUNCH_THREAD_WORD(stack.runtime_stub));
  as_.blr(scratch);
  record_site(as_.offset());
}

asmjit::Label Emitter::defer_helper(vm::Helper helper, const Label& done, const HelperArgument& first,
                                    const HelperArgument& second) {
  return defer([=, this] {
    set_helper_argument(0, first);
    set_helper_argument(1, second);
    call_helper(helper);
    if (current_->type != ValueType::Void) move_if_different(result(), second_scratch);
    restore_vectors();
    as_.b(done);
  });
}

asmjit::Label Emitter::defer_throw(vm::FailureKind kind) {
  return defer([=, this] {
    set_helper_argument(0, Imm(kind));
    call_helper(vm::Helper::ThrowKind);
  });
}

void Emitter::emit_runtime_call() {
  for (size_t index = 0; index < current_->operand_count; index++) set_helper_argument(index, in_register(index));
  call_helper(static_cast<vm::Helper>(current_->immediate));
  if (current_->type != ValueType::Void) move_if_different(result(), second_scratch);
  restore_vectors();
}

void Emitter::emit_conditional_helper() {
  const Label done = as_.newLabel();
  if (current_->is(Opcode::Poll)) {
    as_.ldr(scratch, HUNCH_THREAD_WORD(poll_limit));
    as_.cmp(a64::sp, scratch);
    jump_if(CondCode::kLO, defer_helper(vm::Helper::Poll, done));
  } else {
    load_reference(scratch, class_reference().plus(offsetof(vm::Type, initialization_state)));
    as_.ldarb(scratch.w(), a64::ptr(scratch));
    as_.cmp(scratch.w(), 1);
    jump_if(CondCode::kNE, defer_helper(vm::Helper::InitializeClass, done, class_reference()));
  }
  as_.bind(done);
}

void Emitter::emit_count() {
  const bool counts_call = current_->is(Opcode::CountCall);
  const bool counts_down = !current_->is(Opcode::Count);
  const uint8_t offset = counts_call ? offsetof(vm::MethodState, calls_left) : offsetof(vm::MissCounter, misses_left);
  load_reference(scratch, counter_reference().plus(counts_down ? offset : 0));
  as_.ldr(second_scratch.w(), a64::ptr(scratch));
  as_.emit(counts_down ? a64::Inst::kIdSubs : a64::Inst::kIdAdd, second_scratch.w(), second_scratch.w(), Imm(1));
  as_.str(second_scratch.w(), a64::ptr(scratch));
  if (!counts_down) return;
  const Label done = as_.newLabel();
  jump_if(CondCode::kMI, counts_call ? defer_helper(vm::Helper::MethodIsHot, done, counter_reference())
                                     : defer_helper(vm::Helper::GuessMissed, done, counter_reference(), gp(0)));
  as_.bind(done);
}

void Emitter::emit_check() {
  if (current_->is(Opcode::ThrowIf)) {
    jump_if(current_->condition, defer_throw(static_cast<vm::FailureKind>(current_->immediate)));
  } else if (current_->is(Opcode::BoundsCheck)) {
    jump_if(Condition::AboveEqual, defer_throw(vm::FailureKind::IndexOutOfRange));
  } else if (current_->operand(0)->type == ValueType::Ref) {
    record_site(as_.offset() + 1);
    as_.ldr(a64::wzr, a64::ptr(gp(0)));
  } else {
    // A byref may point just past mapped memory, so it must not be touched.
    jump_if_zero(gp(0), true, defer_throw(vm::FailureKind::NullReference));
  }
}

void Emitter::emit_call() {
  const CallSite& site = *current_->call;
  const a64::Gp target = a64::x(call_target_register);
  if (site.kind < CallKind::Leaf) {
    if (site.kind == CallKind::Direct) load_reference(target, Reference::to(Symbol::Method, site.method));
    as_.ldr(scratch, a64::ptr(target));
    if (site.frames_left != 0) {
      leave_frame();
      if (site.frames_left > 1) {  // A relay saves no registers.
        as_.mov(a64::sp, a64::x29);
        as_.ldp(a64::x29, a64::x30, a64::ptr_post(a64::sp, 16));
      }
      as_.br(scratch);
      return;
    }
    as_.blr(scratch);
    return record_site(as_.offset());
  }
  if (site.kind == CallKind::Leaf) {
    as_.blr(target);
  } else {
    emit_exit_call();
  }
  if (current_->type == ValueType::I32) as_.mov(a64::w0, a64::w0);
}

// A call during which the stack may be walked. The allocator has left nothing in any register.
void Emitter::emit_exit_call() {
  const bool is_native = current_->call->kind == CallKind::Native;
  const Label returned = as_.newLabel();
  const Label done = as_.newLabel();
  as_.adr(scratch, returned);
  as_.stp(a64::x29, scratch, HUNCH_THREAD_WORD(stack.exit.frame_pointer));
  as_.str(a64::xzr, HUNCH_THREAD_WORD(stack.exit.registers));
  if (is_native) {
    as_.add(scratch, a64::x28, offsetof(vm::Thread, mode));
    as_.movz(second_scratch.w(), vm::Thread::native_mode);
    as_.emit(a64::Inst::kIdStlr, second_scratch.w(), a64::ptr(scratch));
  }
  as_.blr(a64::x(call_target_register));
  as_.bind(returned);
  record_site(as_.offset());
  if (!is_native) {
    as_.ldr(scratch, HUNCH_THREAD_WORD(pending_exception));
    return jump_if_zero(scratch, false, defer([this] { call_helper(vm::Helper::ThrowPending); }));
  }
  static_assert(vm::Thread::managed_mode == 0);
  as_.str(a64::wzr, HUNCH_THREAD_WORD(mode));
  as_.add(scratch, a64::x28, offsetof(vm::Thread, poll_requested));
  as_.ldar(scratch.w(), a64::ptr(scratch));
  // The collector may be reading the exit frame now, so this must not go through the stub, which writes a new one.
  jump_if_zero(scratch.w(), false, defer([=, this] {
                 constexpr uint32_t general_results = 2;
                 constexpr uint32_t float_results = 4;
                 const auto keeper = [](uint32_t index) { return a64::x(first_callee_saved + index); };
                 for (uint32_t i = 0; i < general_results; i++) as_.mov(keeper(i), a64::x(i));
                 for (uint32_t i = 0; i < float_results; i++) as_.fmov(keeper(general_results + i), a64::d(i));
                 load_reference(scratch, Reference::to(Symbol::Data, reinterpret_cast<const void*>(vm::safepoint)));
                 as_.blr(scratch);
                 for (uint32_t i = 0; i < general_results; i++) as_.mov(a64::x(i), keeper(i));
                 for (uint32_t i = 0; i < float_results; i++) as_.fmov(a64::d(i), keeper(general_results + i));
                 as_.b(done);
               }));
  as_.bind(done);
}

}  // namespace hunch::jit::arm64
