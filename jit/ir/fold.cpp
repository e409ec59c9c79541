#include "jit/ir/fold.h"

#include "jit/ir/fold_rules.h"

namespace hunch::jit {

namespace {

bool apply_rule(Graph& graph, Instruction* instruction) {
  using enum Opcode;
  switch (instruction->opcode) {
    case Add:
    case Sub:
    case Mul:
    case Neg:
      return is_float(instruction->type) ? fold_float_arithmetic(graph, instruction)
                                         : fold_integer_arithmetic(graph, instruction);
    case MulHigh:
    case And:
    case Or:
    case Xor:
    case ShiftLeft:
    case ShiftRight:
    case RotateLeft:
    case Not:
    case LeadingZeros:
    case TrailingZeros:
    case PopCount:
    case ByteSwap: return fold_integer_arithmetic(graph, instruction);
    case Div:
    case Rem:
      return is_float(instruction->type) ? fold_float_arithmetic(graph, instruction)
                                         : fold_division(graph, instruction);
    case Sqrt:
    case Abs: return fold_float_arithmetic(graph, instruction);
    case CheckedAdd:
    case CheckedSub:
    case CheckedMul: return fold_checked_arithmetic(graph, instruction);
    case Narrow:
    case Widen:
    case Truncate:
    case IntToFloat:
    case FloatToInt:
    case ResizeFloat:
    case Bitcast:
    case Retype: return fold_conversion(graph, instruction);
    case Compare:
    case Select:
    case ThrowIf:
    case Branch: return fold_comparison(graph, instruction);
    case BoundsCheck: return fold_bounds_check(graph, instruction);
    case NullCheck: return fold_null_check(instruction);
    case Address: return fold_access(graph, instruction);
    case Load: return fold_access(graph, instruction) || fold_delegate_target(graph, instruction);
    case Store: return fold_access(graph, instruction) || fold_barrier(instruction);
    case Copy:
    case Exchange:
    case CompareExchange: return fold_barrier(instruction);
    case TypeOf:
    case Assume:
    case Length:
    case TryCast:
    case CheckCast:
    case CheckUnbox:
    case CheckStore:
    case FindTarget:
    case InitializeClass: return fold_object_operation(graph, instruction);
    case Call: return fold_call(graph, instruction);
    case KeepAlive: return instruction->operand(0)->is_floating() && fold_away(instruction);
    default: return is_vector_opcode(instruction->opcode) && fold_vector_operation(graph, instruction);
  }
}

}  // namespace

bool fold(Graph& graph, Instruction* instruction) {
  bool changed = false;
  while (instruction->block && apply_rule(graph, instruction)) changed = true;
  return changed;
}

}  // namespace hunch::jit
