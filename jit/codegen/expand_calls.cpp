// Calls of managed and C functions, whose operands the allocator has put in place, and landing pads.
#include "jit/codegen/emitter.h"
#include "jit/codegen/fields.h"
#include "vm/jit_interface/layouts.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

bool Emitter::is_slot_call(const Instruction* call) {
  if (!call->is(Opcode::Call) || call->call->kind != CallKind::Indirect) return false;
  const Instruction* target = call->last_operand();
  return target == call->previous && target->is(Opcode::FindTarget) && target->method == call->call->method &&
         vm::has_vtable_slot(target->method);
}

// The FindTarget before it has yielded the vtable. Its slots hold code, or a stub that needs to know the method.
void Emitter::expand_slot_call() {
  const CallSite& site = *current_->call;
  const Memory slot{machine_.call_target, static_cast<int32_t>(8 * site.method->vtable_slot())};
  prepare_for_call();
  if (site.frames_left > 0) leave_frames();
  assembler_.load(scratch_, Reference::to(Symbol::Method, site.method));
  if (site.frames_left > 0) return assembler_.jump_to(slot);
  assembler_.call(slot);
  record_safepoint();
}

void Emitter::leave_frames() {
  leave_frame();
  if (current_->call->frames_left > 1) assembler_.pop_frame();  // A relay saves no registers.
}

// A Method's first word is its entry. Even a direct call passes the Method, since it may be aimed at the compiling
// stub.
void Emitter::expand_managed_call() {
  if (is_slot_call(current_)) return expand_slot_call();
  const CallSite& site = *current_->call;
  const Memory entry{machine_.call_target};
  prepare_for_call();
  if (site.kind == CallKind::Direct) assembler_.load(entry.base, Reference::to(Symbol::Method, site.method));
  if (site.frames_left == 0) {
    if (makes_direct_calls && site.kind == CallKind::Direct && vm::can_be_called_directly(site.method) &&
        emit_direct_call(assembler_)) {
      direct_calls.push_back({site.method, assembler_.offset() - 4});
    } else {
      assembler_.call(entry);
    }
    return record_safepoint();
  }
  leave_frames();
  assembler_.jump_to(entry);
}

// Unless the function is a leaf, the stack may be walked meanwhile, and the allocator has left nothing in any register.
void Emitter::expand_c_call() {
  const CallKind kind = current_->call->kind;
  prepare_for_call();
  if (kind == CallKind::Leaf) {
    assembler_.call_c_function();
  } else {
    const CodeLabel returned = assembler_.new_label();
    assembler_.load_address(scratch_, returned);
    assembler_.store(of_thread(thread_fields::exit_frame_pointer), machine_.frame_pointer);
    assembler_.store(of_thread(thread_fields::exit_return_address), scratch_);
    assembler_.store(of_thread(thread_fields::exit_registers), Immediate{0});
    if (kind == CallKind::Native)
      assembler_.store(of_thread(thread_fields::mode).ordered(), Immediate{vm::native_thread_mode});
    assembler_.call_c_function();
    assembler_.bind(returned);
    record_safepoint();
  }
  if (kind == CallKind::Native) return_from_native_mode();
  if (kind == CallKind::Runtime) {
    assembler_.branch(Condition::NotEqual, of_thread(thread_fields::pending_exception), Immediate{0},
                      defer([this] { enter_helper(vm::Helper::ThrowPending); }));
  }
  if (current_->type == ValueType::I32) assembler_.zero_extend(machine_.results.generals[0]);
}

void Emitter::return_from_native_mode() {
  const CodeLabel done = assembler_.new_label();
  // The collector may be reading the exit frame now, so this must not go through the stub, which writes a new one.
  const CodeLabel wait = defer([=, this] {
    const auto for_each_result_and_keeper = [this](const auto& visit) {
      RegisterSet keepers = machine_.callee_saved;
      for (const Register result : machine_.c_results) {
        visit(result, first_of(keepers));
        keepers &= keepers - 1;
      }
    };
    for_each_result_and_keeper([this](Register result, Register keeper) { assembler_.load(keeper, result); });
    assembler_.load(machine_.call_target, Reference::to(Symbol::Data, vm::safepoint_function()));
    assembler_.call(machine_.call_target);
    for_each_result_and_keeper([this](Register result, Register keeper) { assembler_.load(result, keeper); });
    assembler_.jump(done);
  });
  assembler_.store(of_thread(thread_fields::mode), Immediate{vm::managed_thread_mode});
  assembler_.branch(Condition::NotEqual, of_thread(thread_fields::poll_requested).ordered(), Immediate{0}, wait);
  assembler_.bind(done);
}

// The unwinder has set only the frame pointer and the callee-saved registers.
void Emitter::expand_catch() {
  if (frame_.stack_top_offset != 0) {
    assembler_.load(machine_.stack_pointer, Memory{machine_.frame_pointer, frame_.stack_top_offset});
  } else {
    assembler_.load_address(machine_.stack_pointer, Memory{machine_.frame_pointer, -frame_.size_in_bytes});
  }
  assembler_.load(out(), of_thread(thread_fields::pending_exception));
  assembler_.store(of_thread(thread_fields::pending_exception), Immediate{0});
}

}  // namespace hunch::jit
