#include <bit>

#include "jit/ir/builder.h"
#include "jit/ir/fold_rules.h"

namespace hunch::jit {

using enum Opcode;

namespace {

int64_t evaluate(const Instruction* division) {
  const auto widened = [&](size_t index) -> __int128_t {
    const Instruction* operand = division->operand(index);
    return division->has(Flag::Unsigned) ? __int128_t{unsigned_value(operand)} : __int128_t{operand->immediate};
  };
  return static_cast<int64_t>(division->is(Div) ? widened(0) / widened(1) : widened(0) % widened(1));
}

}  // namespace

// Other constant divisors wait for `expand_divisions`.
bool fold_division(Graph& graph, Instruction* instruction) {
  Instruction* dividend = instruction->operand(0);
  Instruction* divisor = instruction->operand(1);
  if (!divisor->is_integer() || divisor->immediate == 0 || dividend->type != instruction->type) return false;
  if (dividend->is_integer()) return fold_to(instruction, graph.constant(instruction->type, evaluate(instruction)));
  if (!instruction->has(Flag::Unsigned)) {
    if (divisor->immediate < 0 || range_of(dividend).least < 0) return false;
    instruction->set(Flag::Unsigned);
    return true;
  }
  // x / 8 => x >> 3        x % 8 => x & 7
  const uint64_t bits = unsigned_value(divisor);
  if (!std::has_single_bit(bits)) return false;
  Builder builder(graph, instruction);
  return fold_to(instruction,
                 instruction->is(Div)
                     ? builder.binary(ShiftRight, dividend, graph.i32(std::countr_zero(bits)), Flag::Unsigned)
                     : builder.binary(And, dividend, graph.constant(divisor->type, static_cast<int64_t>(bits - 1))));
}

}  // namespace hunch::jit
