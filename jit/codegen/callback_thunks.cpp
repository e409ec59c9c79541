// The native functions by which C and a host call managed code.
#include "gc/heap.h"
#include "jit/codegen/fields.h"
#include "jit/codegen/stub_writer.h"
#include "jit/codegen/stubs.h"
#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/layouts.h"
#include "vm/jit_interface/machine_code.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

// The stack holds a CallbackFrame, and then room for an EntryFrame.
class ThunkWriter : StubWriter {
 public:
  explicit ThunkWriter(const vm::Callback* callback) : callback_(callback) {}

  const void* install(vm::CodeServices& code) {
    as_.push_frame(frame_size);
    save_arguments();
    const CodeLabel done = as_.new_label();
    if (callback_->finish != nullptr && is_host_entry()) {
      emit_quick_host_call(vm::stubs_of(code).runtime);
    } else if (callback_->finish != nullptr) {
      emit_quick_callback(vm::stubs_of(code), done);
    }
    pass_frame_to(callback_->run);
    as_.bind(done);
    size_t generals = 0;
    size_t floats = 0;
    for (const Register result : machine_.c_results)
      as_.load(result, stack_word(result < first_float_register ? generals++ : first_float_word + floats++));
    as_.pop_frame();
    as_.return_to_caller();
    return vm::install_stub(code, as_.finish().bytes, callback_->owner);
  }

 private:
  static constexpr size_t first_float_word = offsetof(vm::CallbackFrame, floats) / 8;
  static constexpr int32_t frame_size = (sizeof(vm::CallbackFrame) + sizeof(vm::EntryFrame) + 15) / 16 * 16;

  // A delegate's thunk is reused, so it has no stub of its own yet.
  bool is_host_entry() const {
    return callback_->stub != nullptr && callback_->stub->stub_kind() == vm::StubKind::HostEntry;
  }

  void load_stub(Register to) {
    if (callback_->delegate == nullptr) return as_.load(to, address_of(callback_->stub));
    as_.load(to, address_of(&callback_->stub));
    as_.load(to, Memory{to});
  }

  void pass_frame_to(decltype(vm::Callback::run) function) {
    as_.load(argument(0), address_of(callback_));
    as_.load(argument(1), machine_.stack_pointer);
    call_function(function);
  }

  // Fills the CallbackFrame. A host's function that has only scalars, all in registers, needs no more than those.
  void save_arguments() {
    const auto [generals, floats] = machine_.arguments;
    size_t general_count = 1;  // For the address of the result.
    size_t float_count = 0;
    bool needs_all = !is_host_entry();
    vm::Method* target = needs_all ? nullptr : callback_->stub->stub_target();
    for (uint32_t i = 0; !needs_all && i < vm::argument_count(target); i++) {
      const vm::ValueLayout& layout = vm::argument_layout(target, i);
      needs_all = layout.is_struct || (vm::is_float(layout.pieces[0].scalar) ? ++float_count > floats.size()
                                                                             : ++general_count > generals.size());
    }

    for (size_t i = 0; i < (needs_all ? generals.size() : general_count); i++) as_.store(stack_word(i), generals[i]);
    for (size_t i = 0; i < (needs_all ? floats.size() : float_count); i++)
      as_.store(stack_word(first_float_word + i), floats[i]);
    if (!needs_all) return;
    as_.load_address(work_, Memory{machine_.frame_pointer, 16});
    as_.store(HUNCH_FIELD(machine_.stack_pointer, vm::CallbackFrame, stack_arguments), work_);
    as_.store(HUNCH_FIELD(machine_.stack_pointer, vm::CallbackFrame, result_pointer),
              machine_.result_pointer != no_register ? machine_.result_pointer : generals[0]);
  }

#define HUNCH_ENTRY_FIELD(field) \
  HUNCH_FIELD(machine_.stack_pointer, vm::EntryFrame, field).plus(sizeof(vm::CallbackFrame))

  // A host's usual call: on an attached thread that has no managed frames, and of which nothing is requested. This does
  // what HostCall, ManagedScope and enter_managed_code would. Any other call falls through, with nothing changed.
  void emit_quick_host_call(const void* runtime_stub) {
    const CodeLabel returned = as_.new_label();
    const CodeLabel unwound = as_.new_label();
    const CodeLabel finish = as_.new_label();
    const CodeLabel done = as_.new_label();
    const CodeLabel back_out = as_.new_label();
    const CodeLabel unusual = as_.new_label();

    begin_host_call(unusual, back_out);
    as_.store(HUNCH_ENTRY_FIELD(previous_exit.frame_pointer), Immediate{0});
    as_.store(HUNCH_ENTRY_FIELD(previous), Immediate{0});
    link_entry_record(runtime_stub, true);
    call_stub(unwound);
    as_.bind(returned);
    end_host_call(finish);
    as_.bind(done);
    as_.load(machine_.results.generals[0], Memory{machine_.stack_pointer, 0, 4});
    as_.pop_frame();
    as_.return_to_caller();

    as_.bind(unwound);
    load_current_thread();
    as_.jump(returned);

    as_.bind(finish);
    pass_frame_to(callback_->finish);
    as_.jump(done);

    as_.bind(back_out);
    enter_native_mode();
    as_.bind(unusual);
  }

  // The same for the usual callback: what run_callback would do, on an attached thread.
  void emit_quick_callback(const vm::Stubs& stubs, CodeLabel done) {
    const CodeLabel returned = as_.new_label();
    const CodeLabel unwound = as_.new_label();
    const CodeLabel failed = as_.new_label();
    const CodeLabel back_out = as_.new_label();
    const CodeLabel unusual = as_.new_label();
    const Memory mode = field_of(caller_, thread_fields::mode);
    const std::pair<Memory, Memory> saved[] = {
        {field_of(caller_, thread_fields::exit_frame_pointer), HUNCH_ENTRY_FIELD(previous_exit.frame_pointer)},
        {field_of(caller_, thread_fields::exit_return_address), HUNCH_ENTRY_FIELD(previous_exit.return_address)},
        {field_of(caller_, thread_fields::exit_registers), HUNCH_ENTRY_FIELD(previous_exit.registers)},
        {field_of(caller_, thread_fields::entry), HUNCH_ENTRY_FIELD(previous)}};

    require_own_thread(unusual);
    as_.branch(Condition::NotEqual, mode, Immediate{vm::native_thread_mode}, unusual);
    as_.branch(Condition::Below, machine_.stack_pointer, field_of(caller_, thread_fields::stack_limit), unusual);
    load_stub(work_);
    as_.load(argument(0), address_of(stubs.compile));
    as_.branch(Condition::Equal, argument(0), Memory{work_}, unusual);
    as_.store(mode, Immediate{vm::managed_thread_mode});
    as_.branch(Condition::NotEqual, field_of(caller_, thread_fields::poll_requested).ordered(), Immediate{0}, back_out);
    if (callback_->delegate != nullptr) {
      // The stub's second argument. If the delegate has been collected, run_callback says so.
      as_.load(argument(1), address_of(callback_->delegate));
      as_.branch(Condition::Equal, HUNCH_FIELD(argument(1), gc::Handle, target), Immediate{0}, back_out);
    }
    for (const auto& [of_thread, of_entry] : saved) copy_word(of_entry, of_thread);
    link_entry_record(stubs.runtime, false);
    call_stub(unwound);

    as_.bind(returned);
    for (const auto& [of_thread, of_entry] : saved) copy_word(of_thread, of_entry);
    as_.branch(Condition::NotEqual, field_of(caller_, thread_fields::pending_exception), Immediate{0}, failed);
    as_.store(mode.ordered(), Immediate{vm::native_thread_mode});
    as_.jump(done);

    as_.bind(unwound);
    load_current_thread();
    as_.jump(returned);

    as_.bind(failed);
    pass_frame_to(callback_->finish);
    as_.jump(done);

    as_.bind(back_out);
    as_.store(mode.ordered(), Immediate{vm::native_thread_mode});
    as_.bind(unusual);
  }

  void copy_word(const Memory& to, const Memory& from) {
    as_.load(work_, from);
    as_.store(to, work_);
  }

  void load_current_thread() { as_.load_thread_local(caller_, vm::current_thread_offset()); }

  void require_own_thread(CodeLabel unusual) {
    load_current_thread();
    as_.branch(Condition::Equal, caller_, Immediate{0}, unusual);
    as_.load(work_, address_of(&callback_->world));
    as_.branch(Condition::NotEqual, work_, field_of(caller_, thread_fields::world()), unusual);
  }

  void begin_host_call(CodeLabel unusual, CodeLabel back_out) {
    require_own_thread(unusual);
    as_.load(work_, field_of(caller_, thread_fields::host_call_depth));
    as_.compute(Arithmetic::Or, work_, work_, field_of(caller_, thread_fields::poll_requested));
    as_.compute(Arithmetic::Or, work_, work_, field_of(caller_, thread_fields::entry));
    as_.branch(Condition::NotEqual, work_, Immediate{0}, unusual);
    as_.store(field_of(caller_, thread_fields::host_call_depth), Immediate{1});
    as_.store(field_of(caller_, thread_fields::mode), Immediate{vm::managed_thread_mode});
    as_.branch(Condition::Below, machine_.stack_pointer, field_of(caller_, thread_fields::poll_limit).ordered(),
               back_out);
  }

  void link_entry_record(const void* runtime_stub, bool catches) {
    as_.store(HUNCH_ENTRY_FIELD(catches), Immediate{catches ? 1 : 0});
    as_.load_address(work_, HUNCH_ENTRY_FIELD(previous_exit));
    as_.store(field_of(caller_, thread_fields::entry), work_);
    as_.load(work_, address_of(runtime_stub));
    as_.store(field_of(caller_, thread_fields::runtime_stub), work_);
  }

  // The entry frame looks as if it had been called, so that Stubs::leave returns to `unwound`.
  void call_stub(CodeLabel unwound) {
    as_.load(argument(0), machine_.stack_pointer);
    as_.fake_call(unwound);
    as_.push_entry_frame();
    as_.load(machine_.thread, caller_);
    load_stub(machine_.call_target);
    as_.call(Memory{machine_.call_target});
    as_.load(caller_, machine_.thread);
    as_.drop_entry_frame();
    as_.load_address(machine_.frame_pointer, Memory{machine_.stack_pointer, frame_size});
  }

  // Goes to `unfinished` if the call has left an exception or a request behind.
  void end_host_call(CodeLabel unfinished) {
    as_.store(field_of(caller_, thread_fields::exit_frame_pointer), Immediate{0});
    as_.store(field_of(caller_, thread_fields::entry), Immediate{0});
    as_.load(work_, field_of(caller_, thread_fields::poll_limit));
    as_.compute(Arithmetic::Xor, work_, work_, field_of(caller_, thread_fields::stack_limit));
    as_.compute(Arithmetic::Or, work_, work_, field_of(caller_, thread_fields::pending_exception));
    as_.branch(Condition::NotEqual, work_, Immediate{0}, unfinished);
    enter_native_mode();
  }

  void enter_native_mode() {
    as_.store(field_of(caller_, thread_fields::mode).ordered(), Immediate{vm::native_thread_mode});
    as_.store(field_of(caller_, thread_fields::host_call_depth).ordered(), Immediate{0});
  }

#undef HUNCH_ENTRY_FIELD

  const vm::Callback* callback_;
  const Register caller_ = machine_.temporary;  // The vm::Thread, while its own register is still the host's.
};

}  // namespace

const void* emit_callback_thunk(vm::CodeServices& code, const vm::Callback* callback) {
  return ThunkWriter(callback).install(code);
}

}  // namespace hunch::jit
