#include <bit>
#include <cmath>

#include "jit/ir/builder.h"
#include "jit/ir/fold_rules.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// `Bits` is uint32_t or uint64_t. The second operand of a unary operation is ignored.
template <typename Bits>
Bits evaluate(const Instruction* instruction, Bits a, Bits b) {
  using Signed = std::make_signed_t<Bits>;
  constexpr int width = sizeof(Bits) * 8;
  const bool is_unsigned = instruction->has(Flag::Unsigned);
  const int count = b & (width - 1);
  switch (instruction->opcode) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case MulHigh:
      if (is_unsigned) return __uint128_t{a} * b >> width;
      return __int128_t{static_cast<Signed>(a)} * static_cast<Signed>(b) >> width;
    case And: return a & b;
    case Or: return a | b;
    case Xor: return a ^ b;
    case ShiftLeft: return a << count;
    case ShiftRight: return is_unsigned ? a >> count : static_cast<Bits>(static_cast<Signed>(a) >> count);
    case RotateLeft: return std::rotl(a, count);
    case Neg: return -a;
    case Not: return ~a;
    case LeadingZeros: return std::countl_zero(a);
    case TrailingZeros: return std::countr_zero(a);
    case PopCount: return std::popcount(a);
    default: return __builtin_bswap64(a) >> (64 - width);
  }
}

bool is_commutative(Opcode opcode) {
  return opcode == Add || opcode == Mul || opcode == MulHigh || opcode == And || opcode == Or || opcode == Xor;
}

Instruction* evaluate(Graph& graph, const Instruction* instruction, const Instruction* a, const Instruction* b) {
  return graph.constant(instruction->type, is_32_bit(a->type)
                                               ? evaluate<uint32_t>(instruction, a->immediate, b->immediate)
                                               : evaluate<uint64_t>(instruction, a->immediate, b->immediate));
}

// Arithmetic on a pointer that the collector traces, or on a slot's address, becomes an Address.
bool fold_pointer_arithmetic(Graph& graph, Instruction* instruction) {
  Instruction* base = instruction->operand(0);
  Instruction* offset = instruction->operand(1);
  if (instruction->is(Add) && !is_traced(base->type) && is_traced(offset->type)) std::swap(base, offset);
  if (offset->type != ValueType::I64 || (is_traced(base->type) && !is_traced(instruction->type))) return false;
  if (instruction->is(Sub)) {
    if (!offset->is_integer()) return false;
    offset = graph.i64(-static_cast<uint64_t>(offset->immediate));
  }
  instruction->opcode = Address;
  instruction->scale = 1;
  instruction->immediate = 0;
  return fold_operands(instruction, base, offset);
}

bool fold_shift(Graph& graph, Instruction* shift) {
  Instruction* value = shift->operand(0);
  Instruction* count = shift->operand(1);
  const int mask = width_of(shift->type) - 1;
  if (value->is_integer(0)) return fold_to(shift, value);
  // x << (n & 31) => x << n
  if (has_constant(count, And) && (count->operand(1)->immediate & mask) == mask) {
    return fold_operands(shift, value, count->operand(0));
  }
  if (!count->is_integer()) return false;
  if ((count->immediate & mask) == 0) return fold_to(shift, value);
  if ((count->immediate & ~mask) != 0) return fold_operands(shift, value, graph.i32(count->immediate & mask));
  // (x << 2) << 3 => x << 5, while the sum is less than the width.
  if (has_constant(value, shift->opcode) && value->signedness() == shift->signedness()) {
    const int64_t sum = count->immediate + (value->operand(1)->immediate & mask);
    if (sum <= mask) return fold_operands(shift, value->operand(0), graph.i32(sum));
  }
  return false;
}

// (x << 5) | (x >>> 27) => rol x, 5
bool fold_rotation(Instruction* instruction, Instruction* left, Instruction* right) {
  if (!has_constant(left, ShiftLeft)) std::swap(left, right);
  if (!has_constant(left, ShiftLeft) || !has_constant(right, ShiftRight) || !right->has(Flag::Unsigned)) return false;
  if (left->operand(0) != right->operand(0)) return false;
  if (left->operand(1)->immediate + right->operand(1)->immediate != width_of(instruction->type)) return false;
  instruction->opcode = RotateLeft;
  return fold_operands(instruction, left->operand(0), left->operand(1));
}

bool fold_with_constant(Graph& graph, Instruction* instruction, Instruction* left, Instruction* right) {
  const Opcode opcode = instruction->opcode;
  const int64_t constant = right->immediate;
  if (opcode == MulHigh) return false;
  if (opcode == Sub) {
    instruction->opcode = Add;
    return fold_operands(instruction, left, graph.constant(right->type, -static_cast<uint64_t>(constant)));
  }
  if (constant == 0) return fold_to(instruction, opcode == Mul || opcode == And ? right : left);
  if (constant == -1 && (opcode == And || opcode == Or)) return fold_to(instruction, opcode == And ? left : right);
  // (x + 1) + 2 => x + 3
  if (has_constant(left, opcode) && left->operand(0)->type == left->type) {
    return fold_operands(instruction, left->operand(0), evaluate(graph, instruction, left->operand(1), right));
  }
  // x * 8 => x << 3
  if (opcode == Mul && std::has_single_bit(unsigned_value(right))) {
    instruction->opcode = ShiftLeft;
    return fold_operands(instruction, left, graph.i32(std::countr_zero(unsigned_value(right))));
  }
  // byte & 255 => byte
  if (opcode == And && constant > 0 && std::has_single_bit(static_cast<uint64_t>(constant) + 1) &&
      Range{0, constant}.contains(range_of(left))) {
    return fold_to(instruction, left);
  }
  // (a < b) ^ 1 => a >= b
  if (opcode == Xor && constant == 1 && left->is(Compare)) {
    return fold_to(instruction, Builder(graph, instruction).compare(Condition::Equal, left, graph.i32(0)));
  }
  return false;
}

template <typename Integer>
std::optional<int64_t> evaluate_checked(Opcode opcode, Integer a, Integer b) {
  Integer result;
  const bool overflows = opcode == CheckedAdd   ? __builtin_add_overflow(a, b, &result)
                         : opcode == CheckedSub ? __builtin_sub_overflow(a, b, &result)
                                                : __builtin_mul_overflow(a, b, &result);
  if (overflows) return std::nullopt;
  return static_cast<int64_t>(result);
}

std::optional<int64_t> evaluate_checked(const Instruction* instruction, int64_t a, int64_t b) {
  const Opcode opcode = instruction->opcode;
  if (instruction->has(Flag::Unsigned)) {
    return is_32_bit(instruction->type) ? evaluate_checked<uint32_t>(opcode, a, b)
                                        : evaluate_checked<uint64_t>(opcode, a, b);
  }
  return is_32_bit(instruction->type) ? evaluate_checked<int32_t>(opcode, a, b)
                                      : evaluate_checked<int64_t>(opcode, a, b);
}

// A double has over twice the digits of a float, so rounding these results twice gives what rounding once would.
double evaluate_float(Opcode opcode, double a, double b) {
  switch (opcode) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Neg: return -a;
    case Abs: return std::fabs(a);
    default: return std::sqrt(a);
  }
}

}  // namespace

bool fold_integer_arithmetic(Graph& graph, Instruction* instruction) {
  const Opcode opcode = instruction->opcode;
  Instruction* left = instruction->operand(0);
  Instruction* right = instruction->last_operand();
  if (left->is_integer() && right->is_integer() && !is_traced(instruction->type)) {
    return fold_to(instruction, evaluate(graph, instruction, left, right));
  }
  if (instruction->operand_count == 1) {
    return (opcode == Neg || opcode == Not) && left->is(opcode) && fold_to(instruction, left->operand(0));
  }
  if (opcode == ShiftLeft || opcode == ShiftRight || opcode == RotateLeft) return fold_shift(graph, instruction);
  if ((opcode == Add || opcode == Sub) && (is_traced(instruction->type) || left->is(SlotAddress))) {
    return fold_pointer_arithmetic(graph, instruction);
  }
  if (left->type != instruction->type || right->type != instruction->type) return false;

  if (right->is_integer()) return fold_with_constant(graph, instruction, left, right);
  if (left->is_integer() && is_commutative(opcode)) return fold_operands(instruction, right, left);
  if (left == right && (opcode == And || opcode == Or)) return fold_to(instruction, left);
  if (left == right && (opcode == Sub || opcode == Xor)) return fold_to(instruction, graph.zero(instruction->type));
  // (x + y) - x => y
  if (opcode == Sub && left->is(Add) && left->operand(0) == right && left->operand(1)->type == instruction->type) {
    return fold_to(instruction, left->operand(1));
  }
  return opcode == Or && fold_rotation(instruction, left, right);
}

// Each of these operations is monotonic in either operand, so it cannot overflow unless it does at a corner.
bool fold_checked_arithmetic(Graph&, Instruction* instruction) {
  if (is_traced(instruction->type)) return false;
  const Range left = range_of(instruction->operand(0));
  const Range right = range_of(instruction->operand(1));
  const auto crosses_zero = [](Range range) { return range.least < 0 && range.most >= 0; };
  if (instruction->has(Flag::Unsigned) && (crosses_zero(left) || crosses_zero(right))) return false;
  for (const int64_t a : {left.least, left.most}) {
    for (const int64_t b : {right.least, right.most}) {
      if (!evaluate_checked(instruction, a, b)) return false;
    }
  }
  instruction->opcode = instruction->is(CheckedAdd) ? Add : instruction->is(CheckedSub) ? Sub : Mul;
  instruction->clear(Flag::Unsigned);
  return true;
}

// x + 0 and x * 0 stay, for the sake of negative zero and NaN.
bool fold_float_arithmetic(Graph& graph, Instruction* instruction) {
  Instruction* left = instruction->operand(0);
  Instruction* right = instruction->last_operand();
  if (left->is_constant() && right->is_constant()) {
    // The bits of a NaN are the processor's business.
    const double result = evaluate_float(instruction->opcode, left->float_value(), right->float_value());
    return !std::isnan(result) && fold_to(instruction, graph.floating_point(instruction->type, result));
  }
  if (left->is_constant() && is_commutative(instruction->opcode)) return fold_operands(instruction, right, left);
  // x / 4 => x * 0.25, which is exact for a power of two whose reciprocal is in range.
  if (instruction->is(Div) && right->is_constant()) {
    int exponent = 0;
    if (std::fabs(std::frexp(right->float_value(), &exponent)) != 0.5 || std::abs(exponent) > 100) return false;
    instruction->opcode = Mul;
    return fold_operands(instruction, left, graph.floating_point(instruction->type, 1 / right->float_value()));
  }
  return false;
}

}  // namespace hunch::jit
