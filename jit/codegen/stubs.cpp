#include "jit/codegen/stubs.h"

#include "jit/codegen/fields.h"
#include "jit/codegen/stub_writer.h"
#include "vm/jit_interface/layouts.h"
#include "vm/jit_interface/machine_code.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

class RuntimeStubWriter : StubWriter {
 public:
  void install(vm::CodeServices& code) {
    const CodeLabel leave = as_.new_label();
    const CodeLabel runtime = as_.new_label();
    const CodeLabel compile = as_.new_label();
    const CodeLabel resolve = as_.new_label();
    const CodeLabel forward = as_.new_label();
    emit_enter(leave);

    as_.bind(runtime);
    emit_helper_call(KeptVectors::None);
    as_.return_to_caller();

    as_.bind(compile);
    emit_wait_for_code(vm::Helper::CompileCallee, machine_.call_target);
    as_.bind(resolve);
    emit_wait_for_code(vm::Helper::FillSlot, machine_.scratch);

    as_.bind(forward);
    as_.count_down(Reference::to(Symbol::Data, &vm::stubs_of(code).forwards_left), compile);
    for (size_t i = 1; i < machine_.arguments.generals.size(); i++) as_.load(argument(i - 1), argument(i));
    as_.compute(Arithmetic::Subtract, work_, work_, Immediate{sizeof(vm::Method)});
    as_.jump_to(Memory{work_});

    as_.bind(unwind_);
    call_function(vm::unwind_function());
    take_answer_and_restore(KeptVectors::None);
    as_.jump_to(machine_.scratch);

    const uint8_t* start = vm::install_stub(code, as_.finish().bytes, nullptr);
    vm::stubs_of(code) = {
        .enter = reinterpret_cast<decltype(vm::Stubs::enter)>(reinterpret_cast<uintptr_t>(start)),
        .leave = start + as_.offset_of(leave),
        .runtime = start + as_.offset_of(runtime),
        .compile = start + as_.offset_of(compile),
        .resolve = start + as_.offset_of(resolve),
        .forward = start + as_.offset_of(forward),
        .argument_registers = machine_.arguments.generals,
        .float_argument_register_count = static_cast<uint32_t>(machine_.arguments.floats.size()),
        .stack_arguments_index = machine_.saved_registers.word_count,
        .frame_pointer_register = machine_.frame_pointer,
        .callee_saved_registers = static_cast<uint32_t>(machine_.callee_saved),
    };
  }

 private:
  // An exception that gets as far as the entry frame resumes at `leave`.
  void emit_enter(CodeLabel leave) {
    as_.push_entry_frame();
    as_.load(machine_.thread, argument(0));
    as_.load(work_, argument(1));
    as_.load(argument(0), argument(2));
    as_.load(argument(1), argument(3));
    as_.call(work_);
    as_.bind(leave);
    as_.pop_entry_frame();
    as_.return_to_caller();
  }

  void emit_wait_for_code(vm::Helper helper, Register method) {
    as_.store(field_of(machine_.thread, thread_fields::helper_arguments), method);
    as_.load(machine_.scratch, Immediate{static_cast<int64_t>(helper)});
    emit_helper_call(KeptVectors::Arguments);
    as_.jump_to(machine_.scratch);
  }

  // Takes the helper's number in the scratch register and leaves its answer there.
  void emit_helper_call(KeptVectors kept) {
    as_.push_all_registers(kept);
    as_.load(work_, stack_word(machine_.saved_registers.return_address_index));
    as_.store(field_of(machine_.thread, thread_fields::exit_frame_pointer), machine_.frame_pointer);
    as_.store(field_of(machine_.thread, thread_fields::exit_return_address), work_);
    as_.store(field_of(machine_.thread, thread_fields::exit_registers), machine_.stack_pointer);
    for (int32_t i = 0; i < 3; i++)
      as_.load(argument(i), field_of(machine_.thread, thread_fields::helper_arguments).plus(8 * i));
    as_.load(work_, address_of(vm::helper_table()));
    as_.call(Memory{.base = work_, .index = machine_.scratch, .scale = 8});
    as_.branch(Condition::NotEqual, field_of(machine_.thread, thread_fields::pending_exception), Immediate{0}, unwind_);
    take_answer_and_restore(kept);
  }

  void take_answer_and_restore(KeptVectors kept) {
    as_.load(machine_.scratch, machine_.results.generals[0]);
    as_.pop_all_registers(kept);
  }

  const CodeLabel unwind_ = as_.new_label();
};

}  // namespace

void install_stubs(vm::CodeServices& code) { RuntimeStubWriter().install(code); }

const void* emit_return_from_frame(vm::CodeServices& code) {
  const std::unique_ptr<MacroAssembler> assembler = make_assembler({});
  assembler->pop_frame();
  assembler->return_to_caller();
  return vm::install_stub(code, assembler->finish().bytes, nullptr);
}

}  // namespace hunch::jit
