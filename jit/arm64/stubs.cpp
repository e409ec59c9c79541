#include "jit/arm64/code_buffer.h"
#include "jit/codegen/macro_assembler.h"
#include "vm/code/code_services.h"
#include "vm/exceptions/unwinder.h"
#include "vm/helpers/helpers.h"
#include "vm/interop/callbacks.h"

namespace hunch::jit {
namespace {

namespace a64 = asmjit::a64;
using arm64::scratch;
using arm64::second_scratch;
using asmjit::Label;

// The runtime stub's frame, in words: the general registers and then the float ones.
constexpr uint32_t register_count = 32;

a64::Mem word(size_t index) { return a64::ptr(a64::sp, static_cast<int32_t>(8 * index)); }

template <typename Function>
void call_function(a64::Assembler& as, Function* function) {
  as.mov(scratch, reinterpret_cast<uintptr_t>(function));
  as.blr(scratch);
}

void push_frame(a64::Assembler& as, size_t size_in_bytes) {
  as.stp(a64::x29, a64::x30, a64::ptr_pre(a64::sp, -16));
  as.mov(a64::x29, a64::sp);
  as.sub(a64::sp, a64::sp, size_in_bytes);
}

void pop_frame(a64::Assembler& as) {
  as.mov(a64::sp, a64::x29);
  as.ldp(a64::x29, a64::x30, a64::ptr_post(a64::sp, 16));
  as.ret(a64::x30);
}

// x19 to x28 and d8 to d15, below the frame pointer.
void transfer_callee_saved(a64::Assembler& as, bool saves) {
  int32_t offset = 0;
  for (uint32_t i = arm64::first_callee_saved; i < arm64::frame_register; i += 2) {
    as.emit(saves ? a64::Inst::kIdStp : a64::Inst::kIdLdp, a64::x(i), a64::x(i + 1), a64::ptr(a64::x29, offset -= 16));
  }
  for (uint32_t i = 8; i < 16; i += 2) {
    as.emit(saves ? a64::Inst::kIdStp_v : a64::Inst::kIdLdp_v, a64::d(i), a64::d(i + 1),
            a64::ptr(a64::x29, offset -= 16));
  }
}

void emit_enter(a64::Assembler& as, const Label& leave) {
  push_frame(as, size_t{18} * 8);
  transfer_callee_saved(as, true);
  as.mov(a64::x28, a64::x0);
  as.mov(scratch, a64::x1);
  as.mov(a64::x0, a64::x2);
  as.mov(a64::x1, a64::x3);
  as.blr(scratch);
  as.bind(leave);
  transfer_callee_saved(as, false);
  pop_frame(as);
}

// All but the scratch registers.
void transfer_registers(a64::Assembler& as, bool saves) {
  for (uint32_t i = 0; i < register_count; i += 2) {
    if (i == a64::x30.id()) {
      as.emit(saves ? a64::Inst::kIdStr : a64::Inst::kIdLdr, a64::x30, word(i));
    } else if (i != scratch.id()) {
      as.emit(saves ? a64::Inst::kIdStp : a64::Inst::kIdLdp, a64::x(i), a64::x(i + 1), word(i));
    }
    as.emit(saves ? a64::Inst::kIdStp_v : a64::Inst::kIdLdp_v, a64::d(i), a64::d(i + 1), word(register_count + i));
  }
}

// Keeps the C function's answer in the second scratch register.
void restore_registers(a64::Assembler& as) {
  as.mov(second_scratch, a64::x0);
  transfer_registers(as, false);
  as.add(a64::sp, a64::sp, 16 * register_count);
}

// Takes the helper's number in x17 and leaves its answer there. The stack is as on entry, unless it throws.
void emit_helper_call(a64::Assembler& as, const Label& unwind) {
  as.sub(a64::sp, a64::sp, 16 * register_count);
  transfer_registers(as, true);
  as.stp(a64::x29, a64::x30, HUNCH_THREAD_WORD(stack.exit.frame_pointer));
  as.mov(scratch, a64::sp);
  as.str(scratch, HUNCH_THREAD_WORD(stack.exit.registers));
  as.ldp(a64::x0, a64::x1, HUNCH_THREAD_WORD(stack.helper_arguments[0]));
  as.ldr(a64::x2, HUNCH_THREAD_WORD(stack.helper_arguments[2]));
  as.mov(scratch, reinterpret_cast<uintptr_t>(vm::helper_table()));
  as.ldr(scratch, a64::ptr(scratch, second_scratch, a64::lsl(3)));
  as.blr(scratch);
  as.ldr(scratch, HUNCH_THREAD_WORD(pending_exception));
  as.cbnz(scratch, unwind);
  restore_registers(as);
}

}  // namespace

void install_stubs(vm::CodeServices& code) {
  arm64::CodeBuffer buffer;
  a64::Assembler& as = buffer.assembler;
  const Label leave = as.newLabel();
  const Label runtime = as.newLabel();
  const Label compile = as.newLabel();
  const Label unwind = as.newLabel();
  emit_enter(as, leave);

  as.bind(runtime);
  emit_helper_call(as, unwind);
  as.ret(a64::x30);

  as.bind(compile);
  as.str(a64::x(arm64::call_target_register), HUNCH_THREAD_WORD(stack.helper_arguments[0]));
  as.movz(second_scratch.w(), static_cast<uint32_t>(vm::Helper::CompileCallee));
  emit_helper_call(as, unwind);
  as.br(second_scratch);

  as.bind(unwind);
  call_function(as, vm::unwind);
  restore_registers(as);
  as.br(second_scratch);

  const uint8_t* start = code.space.add(buffer.bytes(), 16, nullptr);
  const auto address_of = [&](const Label& label) { return start + buffer.holder.labelOffset(label); };
  code.stubs = {
      .enter = reinterpret_cast<decltype(vm::Stubs::enter)>(reinterpret_cast<uintptr_t>(start)),
      .leave = address_of(leave),
      .runtime = address_of(runtime),
      .compile = address_of(compile),
      .argument_registers = machine().arguments.generals,
      .float_argument_register_count = static_cast<uint32_t>(machine().arguments.floats.size()),
      .stack_arguments_index = 2 * register_count,
      .frame_pointer_register = arm64::frame_register,
      .callee_saved_registers = static_cast<uint32_t>(machine().callee_saved),
  };
}

const void* emit_callback_thunk(vm::CodeServices& code, const vm::Callback* callback) {
  constexpr size_t floats = offsetof(vm::CallbackFrame, floats) / 8;
  arm64::CodeBuffer buffer;
  a64::Assembler& as = buffer.assembler;
  push_frame(as, align_up(sizeof(vm::CallbackFrame), 16));
  for (uint32_t i = 0; i < 8; i += 2) {
    as.stp(a64::x(i), a64::x(i + 1), word(i));
    as.stp(a64::d(i), a64::d(i + 1), word(floats + i));
  }
  as.add(scratch, a64::x29, 16);
  as.str(scratch, word(offsetof(vm::CallbackFrame, stack_arguments) / 8));
  as.str(a64::x(machine().result_pointer), word(offsetof(vm::CallbackFrame, result_pointer) / 8));
  as.mov(a64::x0, reinterpret_cast<uintptr_t>(callback));
  as.mov(a64::x1, a64::sp);
  call_function(as, callback->run);
  as.ldp(a64::x0, a64::x1, word(0));
  as.ldp(a64::d0, a64::d1, word(floats));
  as.ldp(a64::d2, a64::d3, word(floats + 2));
  pop_frame(as);
  return code.space.add(buffer.bytes(), 16, nullptr, callback->owner);
}

}  // namespace hunch::jit
