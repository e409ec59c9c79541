#include "jit/passes/expand_divisions.h"

#include <bit>

#include "jit/ir/builder.h"
#include "jit/ir/fold_rules.h"
#include "jit/passes/eliminate_dead_code.h"

// Division by a constant d is multiplication by m = floor(2^s / d) + 1 and a shift by s. That is exact for every
// dividend below 2^n when the error m * d - 2^s is at most 2^(s - n), which s = n + ceil(log2 d) always satisfies.
namespace hunch::jit {

using enum Opcode;

namespace {

struct Reciprocal {
  __uint128_t multiplier;
  int shift;
};

// The smallest one whose shift is at least `least_shift`. The divisor is below 2^63 and no power of two.
Reciprocal reciprocal_of(uint64_t divisor, int dividend_bits, int least_shift) {
  for (int shift = least_shift;; shift++) {
    const __uint128_t power = __uint128_t{1} << shift;
    const __uint128_t multiplier = power / divisor + 1;
    if (multiplier * divisor - power <= __uint128_t{1} << (shift - dividend_bits)) return {multiplier, shift};
  }
}

class Divider {
 public:
  Divider(Graph& graph, Instruction* division)
      : graph_(graph), builder_(graph, division), dividend_(division->operand(0)), width_(width_of(division->type)) {}

  Instruction* unsigned_quotient(uint64_t divisor) {
    if (std::has_single_bit(divisor)) return shift_right(dividend_, std::countr_zero(divisor), Flag::Unsigned);
    if (divisor >> (width_ - 1) != 0) {
      Instruction* fits = builder_.compare(Condition::AboveEqual, dividend_, constant(divisor));
      return width_ == 32 ? fits : builder_.widen(fits, Flag::Unsigned);
    }
    const int dividend_bits = range_of(dividend_).least >= 0 ? width_ - 1 : width_;
    const auto [multiplier, shift] = reciprocal_of(divisor, dividend_bits, width_);
    if (multiplier >> width_ == 0) return multiply_and_shift(multiplier, shift, Flag::Unsigned);
    // The multiplier has one bit too many. Adding the dividend stands for that bit, and halving avoids overflow.
    Instruction* high = multiply_and_shift(multiplier - (__uint128_t{1} << width_), width_, Flag::Unsigned);
    Instruction* half = shift_right(builder_.binary(Sub, dividend_, high), 1, Flag::Unsigned);
    return shift_right(builder_.binary(Add, half, high), shift - width_ - 1, Flag::Unsigned);
  }

  Instruction* signed_quotient(int64_t divisor) {
    Instruction* quotient = quotient_by_positive(divisor < 0 ? -static_cast<uint64_t>(divisor) : divisor);
    return divisor < 0 ? builder_.emit(Neg, quotient->type, {quotient}) : quotient;
  }

  Instruction* remainder(Instruction* quotient, Instruction* divisor) {
    return builder_.binary(Sub, dividend_, builder_.binary(Mul, quotient, divisor));
  }

 private:
  // Shifts round down, so a negative dividend needs a correction towards zero.
  Instruction* quotient_by_positive(uint64_t divisor) {
    if (divisor == 1) return dividend_;
    if (std::has_single_bit(divisor)) {
      const int shift = std::countr_zero(divisor);
      Instruction* sign = shift == 1 ? dividend_ : shift_right(dividend_, width_ - 1, Flag::None);
      Instruction* bias = shift_right(sign, width_ - shift, Flag::Unsigned);
      return shift_right(builder_.binary(Add, dividend_, bias), shift, Flag::None);
    }
    const auto [multiplier, shift] = reciprocal_of(divisor, width_ - 1, width_);
    Instruction* floor = multiply_and_shift(multiplier, shift, Flag::None);
    return builder_.binary(Add, floor, shift_right(dividend_, width_ - 1, Flag::Unsigned));
  }

  Instruction* multiply_and_shift(uint64_t multiplier, int shift, Flag signedness) {
    Instruction* factor = graph_.i64(static_cast<int64_t>(multiplier));
    if (width_ == 32) {
      Instruction* product = builder_.binary(Mul, builder_.widen(dividend_, signedness), factor);
      return builder_.emit(Truncate, ValueType::I32, {shift_right(product, shift, signedness)});
    }
    Instruction* high = builder_.binary(MulHigh, dividend_, factor, signedness);
    if (signedness == Flag::None && factor->immediate < 0) high = builder_.binary(Add, high, dividend_);
    return shift_right(high, shift - 64, signedness);
  }

  Instruction* shift_right(Instruction* value, int count, Flag signedness) {
    return builder_.binary(ShiftRight, value, graph_.i32(count), signedness);
  }
  Instruction* constant(uint64_t bits) { return graph_.constant(dividend_->type, static_cast<int64_t>(bits)); }

  Graph& graph_;
  Builder builder_;
  Instruction* dividend_;
  int width_;
};

bool has_constant_divisor(const Instruction* value) {
  return (value->is(Div) || value->is(Rem)) && value->operand(1)->is_integer() && value->operand(1)->immediate != 0 &&
         value->operand(0)->type == value->type;
}

bool is_test_of_divisibility(const Instruction* test) {
  return (test->is(Branch) || test->is(Compare) || test->is(Select)) && test->condition <= Condition::NotEqual &&
         test->operand(1)->is_integer(0) && test->operand(0)->is(Rem) && has_constant_divisor(test->operand(0)) &&
         test->operand(0)->operand(1)->immediate > 0;
}

// Multiplying by the inverse of an odd d maps its multiples to their quotients, which are the smallest numbers there
// are. A rotation then moves any low bit that the even part forbids to the top, and an offset lifts negative quotients.
void expand_divisibility(Graph& graph, Instruction* test) {
  const Instruction* remainder = test->operand(0);
  const auto constant = [&](uint64_t bits) { return graph.constant(remainder->type, static_cast<int64_t>(bits)); };
  const uint64_t divisor = remainder->operand(1)->immediate;
  const int width = width_of(remainder->type);
  const int twos = std::countr_zero(divisor);
  const uint64_t odd = divisor >> twos;
  Builder builder(graph, test);
  if (odd == 1) return test->set_operand(0, builder.binary(And, remainder->operand(0), constant(divisor - 1)));

  uint64_t inverse = odd;  // Each step doubles the bits that are right, from three.
  for (int step = 0; step < 5; step++) inverse *= 2 - odd * inverse;
  const uint64_t largest = UINT64_MAX >> (64 - width);
  const bool is_unsigned = remainder->has(Flag::Unsigned);
  const uint64_t half = largest / 2 / divisor;
  Instruction* value = builder.binary(Mul, remainder->operand(0), constant(inverse));
  value = builder.binary(Add, value, constant(is_unsigned ? 0 : half << twos));
  test->set_operand(0, builder.binary(RotateLeft, value, graph.i32(width - twos)));
  test->set_operand(1, constant(is_unsigned ? largest / divisor : 2 * half));
  test->condition = test->condition == Condition::Equal ? Condition::BelowEqual : Condition::Above;
}

void expand(Graph& graph, Instruction* division) {
  Instruction* divisor = division->operand(1);
  Divider divider(graph, division);
  Instruction* quotient = division->has(Flag::Unsigned) ? divider.unsigned_quotient(unsigned_value(divisor))
                                                        : divider.signed_quotient(divisor->immediate);
  replace(division, division->is(Div) ? quotient : divider.remainder(quotient, divisor));
}

}  // namespace

bool expand_divisions(Graph& graph) {
  std::vector<Instruction*> divisions;
  bool has_tests = false;
  for (const Block* block : graph.blocks) {
    for (Instruction* instruction : *block) {
      if (has_constant_divisor(instruction)) divisions.push_back(instruction);
      if (!is_test_of_divisibility(instruction)) continue;
      expand_divisibility(graph, instruction);
      has_tests = true;
    }
  }
  // A dead remainder would lend its quotient to a later division, on paths that need none.
  if (has_tests) eliminate_dead_code(graph);
  for (Instruction* division : divisions) {
    if (division->block) expand(graph, division);
  }
  return !divisions.empty();
}

}  // namespace hunch::jit
