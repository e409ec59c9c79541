#include <algorithm>
#include <bit>

#include "jit/ir/fold_rules.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/classes.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::jit {

using enum Opcode;

namespace {

Range range_at(const Instruction* value, int depth);

Range range_from_operands(const Instruction* value, int depth) {
  const Range any = range_of(value->type);
  const auto operand_range = [&](size_t index) { return range_at(value->operand(index), depth + 1); };
  switch (value->opcode) {
    case Widen: {
      const Range range = operand_range(0);
      return value->has(Flag::Unsigned) && range.least < 0 ? Range{0, UINT32_MAX} : range;
    }
    case Truncate: {
      const Range range = operand_range(0);
      return any.contains(range) ? range : any;
    }
    case Add: {
      if (!value->operand(1)->is_integer()) return any;
      const int64_t step = value->operand(1)->immediate;
      Range range = operand_range(0);
      const bool wraps = __builtin_add_overflow(range.least, step, &range.least) ||
                         __builtin_add_overflow(range.most, step, &range.most) || !any.contains(range);
      return wraps ? any : range;
    }
    case And: {
      const Range left = operand_range(0);
      const Range right = operand_range(1);
      if (left.least < 0 && right.least < 0) return any;
      return {0, std::min(left.least < 0 ? any.most : left.most, right.least < 0 ? any.most : right.most)};
    }
    case Or:
    case Xor: {
      const Range left = operand_range(0);
      const Range right = operand_range(1);
      if (left.least < 0 || right.least < 0) return any;
      return {0, static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(left.most | right.most) + 1) - 1)};
    }
    case ShiftRight: {
      const Range range = operand_range(0);
      if (!value->operand(1)->is_integer()) return range.least >= 0 ? Range{0, range.most} : any;
      const int64_t count = value->operand(1)->immediate & (width_of(value->type) - 1);
      if (!value->has(Flag::Unsigned) || range.least >= 0) return {range.least >> count, range.most >> count};
      return count == 0 ? any : Range{0, any.most >> (count - 1)};
    }
    case Div:
    case Rem: {
      const Range range = operand_range(0);
      const int64_t divisor = value->operand(1)->is_integer() ? value->operand(1)->immediate : 0;
      const bool is_natural = value->has(Flag::Unsigned) || range.least >= 0;
      if (divisor <= 0) return any;
      if (value->is(Rem)) return {is_natural ? 0 : 1 - divisor, divisor - 1};
      if (range.least >= 0 || !is_natural) return {range.least / divisor, range.most / divisor};
      return divisor == 1 ? any : Range{0, any.most / (divisor / 2)};
    }
    case Select: {
      const Range first = operand_range(2);
      const Range second = operand_range(3);
      return {std::min(first.least, second.least), std::max(first.most, second.most)};
    }
    default: return any;
  }
}

// A managed method narrows its own result.
Range range_of_result(const Instruction* call) {
  const CallSite& site = *call->call;
  if (call->type != ValueType::I32 || !site.method || site.kind > CallKind::Delegate) return range_of(call->type);
  const std::optional<Scalar> result = vm::result_scalar(site.method);
  return result ? range_of(*result) : range_of(call->type);
}

Range range_at(const Instruction* value, int depth) {
  if (is_traced(value->type)) return range_of(value->type);
  switch (value->opcode) {
    case Constant: return {value->immediate, value->immediate};
    case Load:
    case Narrow: return range_of(value->scalar);
    case Call: return range_of_result(value);
    case AnyBit:
    case Compare: return {0, 1};
    case Length: return {0, vm::max_array_length};
    case LeadingZeros:
    case TrailingZeros: {
      const Instruction* bits = value->operand(0);
      const bool has_one = has_constant(bits, Or) && !bits->operand(1)->is_integer(0);
      return {0, width_of(bits->type) - (has_one ? 1 : 0)};
    }
    case PopCount: return {0, width_of(value->operand(0)->type)};
    default: return depth < tuning::max_operand_range_depth ? range_from_operands(value, depth) : range_of(value->type);
  }
}

}  // namespace

Range range_of(Scalar scalar) {
  switch (scalar) {
    case Scalar::I8: return {INT8_MIN, INT8_MAX};
    case Scalar::U8: return {0, UINT8_MAX};
    case Scalar::I16: return {INT16_MIN, INT16_MAX};
    case Scalar::U16: return {0, UINT16_MAX};
    default: return range_of(value_type_of(scalar));
  }
}

Range range_of(ValueType type) { return is_32_bit(type) ? Range{INT32_MIN, INT32_MAX} : Range{INT64_MIN, INT64_MAX}; }

Range range_of(const Instruction* value) { return range_at(value, 0); }

std::optional<bool> decide(Condition condition, Range left, Range right) {
  using enum Condition;
  switch (condition) {
    case Equal:
      if (left.most < right.least || right.most < left.least) return false;
      if (left.least == left.most && right.least == right.most) return true;
      return std::nullopt;
    case Less:
      if (left.most < right.least) return true;
      if (left.least >= right.most) return false;
      return std::nullopt;
    case Below:
      // Negative numbers keep their order when taken as unsigned, above all the others.
      if (right.least == 0 && right.most == 0) return false;
      if (left.least >= 0 && right.most < 0) return true;
      if (left.most < 0 && right.least >= 0) return false;
      if ((left.least >= 0 && right.least >= 0) || (left.most < 0 && right.most < 0)) return decide(Less, left, right);
      return std::nullopt;
    case Greater:
    case Above: return decide(mirror(condition), right, left);
    default: {
      const std::optional<bool> opposite = decide(negate(condition, ValueType::I64), left, right);
      return opposite ? std::optional(!*opposite) : std::nullopt;
    }
  }
}

}  // namespace hunch::jit
