#include <array>

#include "jit/codegen/macro_assembler.h"
#include "jit/x64/code_buffer.h"
#include "vm/code/code_services.h"
#include "vm/code/value_layout.h"
#include "vm/exceptions/unwinder.h"
#include "vm/helpers/helpers.h"
#include "vm/interop/callbacks.h"
#include "vm/threads/thread.h"
#include "vm/types/method.h"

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

constexpr std::array saved_on_entry = {x86::rbx, x86::r12, x86::r13, x86::r14, x86::r15};

// The frame from which managed code is called. An exception that gets this far resumes at Stubs::leave, which pops it.
void push_entry_frame(x86::Assembler& as) {
  as.push(x86::rbp);
  as.mov(x86::rbp, x86::rsp);
  for (const x86::Gp& preserved : saved_on_entry) as.push(preserved);
  as.sub(x86::rsp, 8);
}

void emit_enter(x86::Assembler& as, const Label& leave) {
  push_entry_frame(as);
  as.mov(x86::r15, x86::rdi);
  as.mov(x86::rax, x86::rsi);
  as.mov(x86::rdi, x86::rdx);
  as.mov(x86::rsi, x86::rcx);
  as.call(x86::rax);
  as.bind(leave);
  int32_t offset = 0;
  for (const x86::Gp& preserved : saved_on_entry) as.mov(preserved, x86::ptr(x86::rbp, offset -= 8));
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

constexpr int32_t first_float_word = offsetof(vm::CallbackFrame, floats) / 8;
constexpr int32_t thunk_frame_size = (sizeof(vm::CallbackFrame) + sizeof(vm::EntryFrame) + 15) / 16 * 16;

// Fills the CallbackFrame. A host's function that has only scalars, all in registers, needs no more than those.
void save_incoming_arguments(x86::Assembler& as, const vm::Callback* callback) {
  const std::span<const Register> generals = machine().arguments.generals;
  const auto all_generals = static_cast<int32_t>(generals.size());
  const auto all_floats = static_cast<int32_t>(machine().arguments.floats.size());
  int32_t general_count = 1;  // For the address of the result.
  int32_t float_count = 0;
  // A delegate's thunk is reused, so it has no stub of its own yet.
  bool needs_all = callback->stub == nullptr || callback->stub->stub_kind() != vm::StubKind::HostEntry;
  vm::Method* target = needs_all ? nullptr : callback->stub->stub_target();
  for (uint32_t i = 0; !needs_all && i < vm::argument_count(target); i++) {
    const vm::ValueLayout& layout = vm::argument_layout(target, i);
    needs_all = layout.is_struct ||
                (vm::is_float(layout.pieces[0].scalar) ? ++float_count > all_floats : ++general_count > all_generals);
  }

  for (int32_t i = 0; i < (needs_all ? all_generals : general_count); i++) as.mov(word(i), x86::gpq(generals[i]));
  for (int32_t i = 0; i < (needs_all ? all_floats : float_count); i++) as.movq(word(first_float_word + i), x86::xmm(i));
  if (!needs_all) return;
  as.lea(x86::rax, x86::ptr(x86::rbp, 16));
  as.mov(word(offsetof(vm::CallbackFrame, stack_arguments) / 8), x86::rax);
  as.mov(word(offsetof(vm::CallbackFrame, result_pointer) / 8), x86::rdi);
}

// A host's usual call: on an attached thread that has no managed frames, and of which nothing is requested. This does
// what HostCall, ManagedScope and enter_managed_code would. Any other call falls through, with nothing changed.
// The stack holds the CallbackFrame, and then room for an EntryFrame.
void emit_quick_host_call(x86::Assembler& as, const vm::Callback* callback, const void* runtime_stub) {
#define HUNCH_FIELD(name, size) x86::ptr(x86::r10, offsetof(vm::Thread, name), size)
#define HUNCH_ENTRY(name, size) x86::ptr(x86::rsp, sizeof(vm::CallbackFrame) + offsetof(vm::EntryFrame, name), size)
  x86::Mem current_thread = x86::ptr_abs(static_cast<uint64_t>(vm::Thread::current_offset()), 8);
  current_thread.setSegment(x86::fs);
  const Label returned = as.newLabel();
  const Label unwound = as.newLabel();
  const Label finish = as.newLabel();
  const Label done = as.newLabel();
  const Label back_out = as.newLabel();
  const Label unusual = as.newLabel();

  as.mov(x86::r10, current_thread);
  as.test(x86::r10, x86::r10);
  as.jz(unusual);
  as.mov(x86::rax, Imm(&callback->world));
  as.cmp(x86::rax, x86::qword_ptr(x86::r10, static_cast<int32_t>(vm::Thread::world_offset())));
  as.jne(unusual);
  as.mov(x86::eax, HUNCH_FIELD(host_call_depth, 4));
  as.or_(x86::eax, HUNCH_FIELD(poll_requested, 4));
  as.or_(x86::rax, HUNCH_FIELD(stack.entry, 8));
  as.jnz(unusual);
  as.mov(HUNCH_FIELD(host_call_depth, 4), 1);
  as.mov(HUNCH_FIELD(mode, 4), vm::Thread::managed_mode);
  as.cmp(x86::rsp, HUNCH_FIELD(poll_limit, 8));
  as.jb(back_out);

  as.mov(HUNCH_ENTRY(previous_exit.frame_pointer, 8), 0);
  as.mov(HUNCH_ENTRY(previous, 8), 0);
  as.mov(HUNCH_ENTRY(catches, 1), 1);
  as.lea(x86::rax, HUNCH_ENTRY(previous_exit, 8));
  as.mov(HUNCH_FIELD(stack.entry, 8), x86::rax);
  as.mov(x86::rax, Imm(runtime_stub));
  as.mov(HUNCH_FIELD(stack.runtime_stub, 8), x86::rax);
  as.mov(x86::rdi, x86::rsp);

  // The entry frame looks as if it had been called, so that Stubs::leave returns to `unwound`. Managed code that
  // returns has preserved every register but the thread's.
  as.lea(x86::rax, x86::ptr(unwound));
  as.push(x86::rax);
  push_entry_frame(as);
  as.mov(x86::r15, x86::r10);
  as.mov(x86::rax, Imm(callback->stub));
  as.call(x86::qword_ptr(x86::rax));
  as.mov(x86::r10, x86::r15);
  as.mov(x86::r15, word(1));
  as.add(x86::rsp, 8 * (saved_on_entry.size() + 3));
  as.lea(x86::rbp, x86::ptr(x86::rsp, thunk_frame_size));

  as.bind(returned);
  as.mov(HUNCH_FIELD(stack.exit.frame_pointer, 8), 0);
  as.mov(HUNCH_FIELD(stack.entry, 8), 0);
  as.mov(x86::rax, HUNCH_FIELD(poll_limit, 8));
  as.xor_(x86::rax, HUNCH_FIELD(stack_limit, 8));
  as.or_(x86::rax, HUNCH_FIELD(pending_exception, 8));
  as.jnz(finish);
  as.mov(HUNCH_FIELD(mode, 4), vm::Thread::native_mode);
  as.mov(HUNCH_FIELD(host_call_depth, 4), 0);
  as.bind(done);
  as.mov(x86::eax, x86::dword_ptr(x86::rsp));
  as.leave();
  as.ret();

  as.bind(unwound);
  as.mov(x86::r10, current_thread);
  as.jmp(returned);

  as.bind(finish);
  as.mov(x86::rdi, Imm(callback));
  as.mov(x86::rsi, x86::rsp);
  call_function(as, callback->finish);
  as.jmp(done);

  as.bind(back_out);
  as.mov(HUNCH_FIELD(mode, 4), vm::Thread::native_mode);
  as.mov(HUNCH_FIELD(host_call_depth, 4), 0);
  as.bind(unusual);
#undef HUNCH_ENTRY
#undef HUNCH_FIELD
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
  x64::CodeBuffer buffer;
  x86::Assembler& as = buffer.assembler;
  as.push(x86::rbp);
  as.mov(x86::rbp, x86::rsp);
  as.sub(x86::rsp, thunk_frame_size);
  save_incoming_arguments(as, callback);
  if (callback->finish != nullptr) emit_quick_host_call(as, callback, code.stubs.runtime);
  as.mov(x86::rdi, Imm(callback));
  as.mov(x86::rsi, x86::rsp);
  call_function(as, callback->run);
  as.mov(x86::rax, word(0));
  as.mov(x86::rdx, word(1));
  as.movq(x86::xmm0, word(first_float_word));
  as.movq(x86::xmm1, word(first_float_word + 1));
  as.leave();
  as.ret();
  return code.space.add(buffer.bytes(), 16, nullptr, callback->owner);
}

}  // namespace hunch::jit
