#include "jit/codegen/emitter.h"

#include "jit/codegen/fields.h"
#include "jit/ir/print.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

// A comment line for a listing, which names the addresses that the instruction's code holds. Empty if there are none.
std::string annotation_of(const Instruction* instruction) {
  std::string names;
  if (has_class(instruction->opcode)) names += " " + instruction->class_type->display_name();
  if (instruction->is(Opcode::FindTarget)) names += " " + instruction->method->display_name();
  if (instruction->is(Opcode::Call) && instruction->call->method)
    names += " " + instruction->call->method->display_name();
  for (const Instruction* operand : instruction->operands()) {
    if (operand->is_constant() && operand->symbol != Symbol::None) names += " " + print_floating(operand);
  }
  return names.empty() ? names : "  ; " + std::string(info_of(instruction->opcode).text) + names + "\n";
}

}  // namespace

Emitter::Emitter(MacroAssembler& assembler, Arena& arena, const Allocation& allocation, const Frame& frame)
    : allocation_(allocation), frame_(frame), assembler_(assembler), safepoints_(arena), slow_paths_(arena) {
  safepoints_.reserve(32);
  slow_paths_.reserve(8);
}

void Emitter::annotate() { assembler_.comment(annotation_of(current_)); }

void Emitter::emit(const Instruction* instruction) {
  using enum Opcode;
  begin(instruction);
  switch (instruction->opcode) {
    case Parameter:
    case Phi:
    case CallResult:
    case KeepAlive: return;
    case FramePointer: return assembler_.load(out(), machine_.frame_pointer);
    case CurrentThread: return assembler_.load(out(), machine_.thread);
    case Unreachable: return assembler_.trap();

    case NullCheck: return expand_null_check();
    case ThrowIf: return jump_if(instruction->condition, defer_throw());
    case Poll: return expand_poll();
    case StepPoint: return expand_step_point();
    case Count:
    case CountCall: return expand_count();
    case CountMiss: return expand_count_miss();
    case InitializeClass: return expand_initialize_class();
    case ThreadStatic: return expand_thread_static();
    case CallRuntime: return expand_runtime_call();

    case Call: return instruction->call->kind < CallKind::Leaf ? expand_managed_call() : expand_c_call();
    case Catch: return expand_catch();
    case UnwindTarget: return assembler_.load(out(), of_thread(thread_fields::unwind_target));
    case Return: leave_frame(); return assembler_.return_to_caller();

    case NewObject: return expand_new_object();
    case NewVector: return expand_new_vector();
    case Assume: return expand_assume();
    case TryCast: return expand_try_cast();
    case CheckCast: return expand_check_cast();
    case CheckUnbox: return expand_check_unbox();
    case CheckStore: return expand_check_store();
    case FindTarget: return expand_find_target();

    default:
      select();
      if (instruction->has(Flag::Barrier)) expand_barrier();
  }
}

void Emitter::branch(const Instruction* branch, bool outcome, CodeLabel target) {
  begin(branch);
  jump_if(outcome ? branch->condition : negate(branch->condition, branch->operand(0)->type), target);
}

void Emitter::dispatch(const Instruction* switch_instruction, std::span<const CodeLabel> targets) {
  begin(switch_instruction);
  emit_switch(targets);
}

void Emitter::idle_jump(const Instruction* instruction, CodeLabel target) {
  idle_jumps_.push_back({reinterpret_cast<vm::HierarchyFact*>(instruction->immediate), assembler_.offset()});
  if (annotates) assembler_.comment("  ; the next jump is a no-op until an assumption fails\n");
  assembler_.jump(target);
}

CodeLabel Emitter::defer(std::function<void()> emit) {
  return slow_paths_.emplace_back(assembler_.new_label(), current_, std::move(emit)).label;
}

CodeLabel Emitter::defer_helper(vm::Helper helper, CodeLabel done, const HelperArgument& first,
                                const HelperArgument& second) {
  return slow_paths_.emplace_back(assembler_.new_label(), current_, HelperCall{helper, done, first, second}).label;
}

void Emitter::emit_slow_paths() {
  // One may add another.
  for (size_t index = 0; index != slow_paths_.size(); index++) {
    SlowPath& path = slow_paths_[index];
    current_ = path.instruction;
    note_start();
    assembler_.bind(path.label);
    if (const auto* call = std::get_if<HelperCall>(&path.code)) {
      call_helper(call->helper, call->first, call->second);
      assembler_.jump(call->done);
    } else {
      const std::function<void()> emit = std::move(std::get<std::function<void()>>(path.code));
      emit();
    }
  }
}

std::span<const EmittedSafepoint> Emitter::finish() {
  emit_slow_paths();
  // The last return address must lie inside the code.
  assembler_.trap();
  emit_data();
  return safepoints_;
}

}  // namespace hunch::jit
