#include "jit/x64/emitter.h"
#include "vm/profile/method_state.h"
#include "vm/profile/miss_counter.h"
#include "vm/types/type.h"

namespace hunch::jit::x64 {

using asmjit::Imm;

namespace {

// Its address is in rax. It may be variadic, and then al must be an upper bound on the float registers in use.
void call_c_function(x86::Assembler& as) {
  as.mov(x86::r11, x86::rax);
  as.mov(x86::eax, machine().arguments.floats.size());
  as.call(x86::r11);
}

}  // namespace

void Emitter::set_helper_argument(size_t index, const HelperArgument& argument) {
  const x86::Mem place = thread_field(offsetof(vm::Thread, stack.helper_arguments) + 8 * index);
  if (const auto* reference = std::get_if<Reference>(&argument)) return store_reference(place, *reference);
  const auto& value = std::get<Operand>(argument);
  if (!value.isNone()) as_.emit(x86::Inst::kIdMov, place, value.isReg() ? Operand(value.as<x86::Gp>().r64()) : value);
}

// The answer comes back in the scratch register, and every other register is as it was, or updated by the collector.
void Emitter::call_helper(vm::Helper helper, std::initializer_list<HelperArgument> arguments) {
  save_vectors();
  clear_upper_halves();
  size_t index = 0;
  for (const HelperArgument& argument : arguments) set_helper_argument(index++, argument);
  as_.mov(scratch.r32(), static_cast<uint32_t>(helper));
  as_.call(HUNCH_THREAD_FIELD(stack.runtime_stub));
  record_site(as_.offset());
  restore_vectors();
}

asmjit::Label Emitter::defer_helper(vm::Helper helper, const Label& done, const HelperArgument& first,
                                    const HelperArgument& second) {
  return defer([=, this] {
    call_helper(helper, {first, second});
    if (current_->type != ValueType::Void) move_if_different(result(), scratch);
    as_.jmp(done);
  });
}

asmjit::Label Emitter::defer_throw(vm::FailureKind kind) {
  return defer([=, this] { call_helper(vm::Helper::ThrowKind, {Imm(kind)}); });
}

void Emitter::emit_runtime_call() {
  for (size_t index = 0; index < current_->operand_count; index++) {
    if (is_encoded(index)) materialize(number::r11, current_->operand(index));
    set_helper_argument(index, is_encoded(index) ? x86::Gp(scratch) : gp(index));
  }
  call_helper(static_cast<vm::Helper>(current_->immediate), {});
  if (current_->type != ValueType::Void) move_if_different(result(), scratch);
}

void Emitter::emit_conditional_helper() {
  const Label done = as_.newLabel();
  if (current_->is(Opcode::Poll)) {
    as_.cmp(x86::rsp, HUNCH_THREAD_FIELD(poll_limit));
    as_.jb(defer_helper(vm::Helper::Poll, done));
  } else if (current_->is(Opcode::CountCall)) {
    emit_at_address(x86::Inst::kIdDec, counter_reference().plus(offsetof(vm::MethodState, calls_left)), 4);
    as_.js(defer_helper(vm::Helper::MethodIsHot, done, counter_reference()));
  } else if (current_->is(Opcode::CountMiss)) {
    emit_at_address(x86::Inst::kIdDec, counter_reference().plus(offsetof(vm::MissCounter, misses_left)), 4);
    as_.js(defer_helper(vm::Helper::GuessMissed, done, counter_reference(), gp(0)));
  } else {
    emit_at_address(x86::Inst::kIdCmp, class_reference().plus(offsetof(vm::Type, initialization_state)), 1, Imm(1));
    as_.jne(defer_helper(vm::Helper::InitializeClass, done, class_reference()));
  }
  as_.bind(done);
}

void Emitter::emit_check() {
  if (current_->is(Opcode::ThrowIf))
    return jump_if(current_->condition, defer_throw(static_cast<vm::FailureKind>(current_->immediate)));
  if (current_->is(Opcode::BoundsCheck)) {
    const bool swaps = is_encoded(0);
    as_.emit(x86::Inst::kIdCmp, operand(swaps ? 1 : 0), operand(swaps ? 0 : 1));
    as_.j(swaps ? x86::CondCode::kBE : x86::CondCode::kAE, defer_throw(vm::FailureKind::IndexOutOfRange));
  } else if (current_->operand(0)->type == ValueType::Ref) {
    expect_fault();
    as_.test(x86::byte_ptr(gp(0)), x86::al);
  } else {
    // A byref may point just past mapped memory, so it must not be touched.
    as_.test(gp(0), gp(0));
    as_.jz(defer_throw(vm::FailureKind::NullReference));
  }
}

void Emitter::emit_call() {
  const CallSite& site = *current_->call;
  clear_upper_halves();
  if (site.kind < CallKind::Leaf) {
    if (site.kind == CallKind::Direct) load_reference(x86::rax, Reference::to(Symbol::Method, site.method));
    if (site.frames_left != 0) {
      leave_frame();
      if (site.frames_left > 1) as_.leave();  // A relay saves no registers.
      as_.jmp(x86::qword_ptr(x86::rax));
      return;
    }
    as_.call(x86::qword_ptr(x86::rax));
    return record_site(as_.offset());
  }
  if (site.kind == CallKind::Leaf) {
    call_c_function(as_);
  } else {
    emit_exit_call();
  }
  if (current_->type == ValueType::I32) as_.mov(x86::eax, x86::eax);
}

// A call during which the stack may be walked. The allocator has left nothing in any register.
void Emitter::emit_exit_call() {
  const bool is_native = current_->call->kind == CallKind::Native;
  const Label returned = as_.newLabel();
  const Label done = as_.newLabel();
  as_.lea(scratch, x86::ptr(returned));
  as_.mov(HUNCH_THREAD_FIELD(stack.exit.frame_pointer), x86::rbp);
  as_.mov(HUNCH_THREAD_FIELD(stack.exit.return_address), scratch);
  as_.mov(HUNCH_THREAD_FIELD(stack.exit.registers), 0);
  if (is_native) as_.mov(HUNCH_THREAD_FIELD(mode), vm::Thread::native_mode);
  call_c_function(as_);
  as_.bind(returned);
  record_site(as_.offset());
  if (!is_native) {
    as_.cmp(HUNCH_THREAD_FIELD(pending_exception), 0);
    as_.jne(defer([this] { call_helper(vm::Helper::ThrowPending, {}); }));
    return;
  }
  as_.mov(HUNCH_THREAD_FIELD(mode), vm::Thread::managed_mode);
  as_.cmp(HUNCH_THREAD_FIELD(poll_requested), 0);
  // The collector may be reading the exit frame now, so this must not go through the stub, which writes a new one.
  as_.jne(defer([=, this] {
    as_.mov(x86::rbx, x86::rax);
    as_.mov(x86::r12, x86::rdx);
    as_.movq(x86::r13, x86::xmm0);
    as_.movq(x86::r14, x86::xmm1);
    load_reference(x86::rax, Reference::to(Symbol::Data, reinterpret_cast<const void*>(vm::safepoint)));
    as_.call(x86::rax);
    as_.mov(x86::rax, x86::rbx);
    as_.mov(x86::rdx, x86::r12);
    as_.movq(x86::xmm0, x86::r13);
    as_.movq(x86::xmm1, x86::r14);
    as_.jmp(done);
  }));
  as_.bind(done);
}

}  // namespace hunch::jit::x64
