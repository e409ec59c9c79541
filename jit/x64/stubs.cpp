#include "jit/codegen/macro_assembler.h"
#include "jit/x64/code_buffer.h"
#include "vm/code/code_services.h"
#include "vm/code/helpers.h"
#include "vm/exceptions/unwinder.h"
#include "vm/interop/callbacks.h"

namespace hunch::jit {
namespace {

namespace x86 = asmjit::x86;
using asmjit::Imm;
using asmjit::Label;

// The runtime stub's frame, in words: the general registers, the float ones, padding, the return address.
constexpr int32_t register_count = 16;
constexpr int32_t return_address_index = 2 * register_count + 1;

x86::Mem word(int32_t index) { return x86::qword_ptr(x86::rsp, 8 * index); }

template <typename Function>
void call_function(x86::Assembler& as, Function* function) {
  as.mov(x86::rax, Imm(reinterpret_cast<const void*>(function)));
  as.call(x86::rax);
}

void emit_enter(x86::Assembler& as, const Label& leave) {
  const x86::Gp saved[] = {x86::rbx, x86::r12, x86::r13, x86::r14, x86::r15};
  as.push(x86::rbp);
  as.mov(x86::rbp, x86::rsp);
  for (const x86::Gp& preserved : saved) as.push(preserved);
  as.sub(x86::rsp, 8);
  as.mov(x86::r15, x86::rdi);
  as.mov(x86::rax, x86::rsi);
  as.mov(x86::rdi, x86::rdx);
  as.mov(x86::rsi, x86::rcx);
  as.call(x86::rax);
  as.bind(leave);
  int32_t offset = 0;
  for (const x86::Gp& preserved : saved) as.mov(preserved, x86::ptr(x86::rbp, offset -= 8));
  as.leave();
  as.ret();
}

// Leaves the scratch register alone.
void restore_registers(x86::Assembler& as) {
  for (int32_t i = 0; i < register_count; i++) {
    if (i != x64::number::rsp && i != x64::number::r11) as.mov(x86::gpq(i), word(i));
    as.movq(x86::xmm(i), word(register_count + i));
  }
  as.add(x86::rsp, 8 * return_address_index);
}

// Takes the helper's number in r11 and leaves its answer there. The stack is as on entry, unless it throws.
void emit_helper_call(x86::Assembler& as, const Label& unwind) {
  as.sub(x86::rsp, 8 * return_address_index);
  for (int32_t i = 0; i < register_count; i++) {
    as.mov(word(i), x86::gpq(i));
    as.movq(word(register_count + i), x86::xmm(i));
  }
  as.mov(x86::rax, word(return_address_index));
  as.mov(HUNCH_THREAD_FIELD(stack.exit.frame_pointer), x86::rbp);
  as.mov(HUNCH_THREAD_FIELD(stack.exit.return_address), x86::rax);
  as.mov(HUNCH_THREAD_FIELD(stack.exit.registers), x86::rsp);
  as.mov(x86::rdi, HUNCH_THREAD_FIELD(stack.helper_arguments[0]));
  as.mov(x86::rsi, HUNCH_THREAD_FIELD(stack.helper_arguments[1]));
  as.mov(x86::rdx, HUNCH_THREAD_FIELD(stack.helper_arguments[2]));
  as.mov(x86::rax, Imm(vm::helper_table()));
  as.call(x86::qword_ptr(x86::rax, x86::r11, 3));
  as.cmp(HUNCH_THREAD_FIELD(pending_exception), 0);
  as.jne(unwind);
  as.mov(x86::r11, x86::rax);
  restore_registers(as);
}

}  // namespace

void install_stubs(vm::CodeServices& code) {
  x64::CodeBuffer buffer;
  x86::Assembler& as = buffer.assembler;
  const Label leave = as.newLabel();
  const Label runtime = as.newLabel();
  const Label compile = as.newLabel();
  const Label unwind = as.newLabel();
  emit_enter(as, leave);

  as.bind(runtime);
  emit_helper_call(as, unwind);
  as.ret();

  as.bind(compile);
  as.mov(HUNCH_THREAD_FIELD(stack.helper_arguments[0]), x86::rax);
  as.mov(x86::r11d, static_cast<uint32_t>(vm::Helper::CompileCallee));
  emit_helper_call(as, unwind);
  as.jmp(x86::r11);

  as.bind(unwind);
  call_function(as, vm::unwind);
  as.mov(x86::r11, x86::rax);
  restore_registers(as);
  as.jmp(x86::r11);

  const uint8_t* start = code.space.add(buffer.bytes(), 16, nullptr);
  const auto address_of = [&](const Label& label) { return start + buffer.holder.labelOffset(label); };
  code.stubs = {
      .enter = reinterpret_cast<decltype(vm::Stubs::enter)>(reinterpret_cast<uintptr_t>(start)),
      .leave = address_of(leave),
      .runtime = address_of(runtime),
      .compile = address_of(compile),
      .argument_registers = machine().arguments.generals,
      .float_argument_register_count = static_cast<uint32_t>(machine().arguments.floats.size()),
      .stack_arguments_index = return_address_index + 1,
      .frame_pointer_register = x64::number::rbp,
      .callee_saved_registers = static_cast<uint32_t>(machine().callee_saved),
  };
}

const void* emit_callback_thunk(vm::CodeServices& code, const vm::Callback* callback) {
  constexpr int32_t floats = offsetof(vm::CallbackFrame, floats) / 8;
  x64::CodeBuffer buffer;
  x86::Assembler& as = buffer.assembler;
  as.push(x86::rbp);
  as.mov(x86::rbp, x86::rsp);
  as.sub(x86::rsp, align_up(sizeof(vm::CallbackFrame), 16));
  int32_t index = 0;
  for (const Register argument : machine().arguments.generals) as.mov(word(index++), x86::gpq(argument));
  for (int32_t i = 0; i < std::ssize(machine().arguments.floats); i++) as.movq(word(floats + i), x86::xmm(i));
  as.lea(x86::rax, x86::ptr(x86::rbp, 16));
  as.mov(word(offsetof(vm::CallbackFrame, stack_arguments) / 8), x86::rax);
  as.mov(word(offsetof(vm::CallbackFrame, result_pointer) / 8), x86::rdi);
  as.mov(x86::rdi, Imm(callback));
  as.mov(x86::rsi, x86::rsp);
  call_function(as, callback->run);
  as.mov(x86::rax, word(0));
  as.mov(x86::rdx, word(1));
  as.movq(x86::xmm0, word(floats));
  as.movq(x86::xmm1, word(floats + 1));
  as.leave();
  as.ret();
  return code.space.add(buffer.bytes(), 16, nullptr, callback->owner);
}

}  // namespace hunch::jit
