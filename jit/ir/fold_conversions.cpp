#include <cmath>
#include <limits>

#include "jit/ir/fold_rules.h"

namespace hunch::jit {

using enum Opcode;

namespace {

template <typename Integer>
int64_t saturate(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  if (value >= static_cast<double>(Limits::max())) return static_cast<int64_t>(Limits::max());
  return static_cast<int64_t>(static_cast<Integer>(value));
}

// A 64-bit integer must go straight to its type: by way of a double it could be rounded twice.
template <typename Integer>
Instruction* to_float(Graph& graph, ValueType type, Integer value) {
  return graph.floating_point(type, type == ValueType::F32 ? static_cast<float>(value) : static_cast<double>(value));
}

Instruction* convert_constant(Graph& graph, const Instruction* conversion, const Instruction* value) {
  const ValueType type = conversion->type;
  const bool is_unsigned = conversion->has(Flag::Unsigned);
  switch (conversion->opcode) {
    case Narrow: {
      const Range range = range_of(conversion->scalar);
      return graph.i32(((value->immediate - range.least) & (range.most - range.least)) + range.least);
    }
    case Widen: return graph.i64(is_unsigned ? static_cast<int64_t>(unsigned_value(value)) : value->immediate);
    case IntToFloat:
      return is_unsigned ? to_float(graph, type, unsigned_value(value)) : to_float(graph, type, value->immediate);
    case FloatToInt: {
      const double number = value->float_value();
      if (type == ValueType::I32)
        return graph.i32(is_unsigned ? saturate<uint32_t>(number) : saturate<int32_t>(number));
      return graph.i64(is_unsigned ? saturate<uint64_t>(number) : saturate<int64_t>(number));
    }
    case ResizeFloat: return graph.floating_point(type, value->float_value());
    default: return graph.constant(type, value->immediate);
  }
}

bool fold_operand(Instruction* instruction, Instruction* operand) {
  instruction->set_operand(0, operand);
  return true;
}

}  // namespace

bool fold_conversion(Graph& graph, Instruction* instruction) {
  Instruction* value = instruction->operand(0);
  if (value->is_number()) {
    return fold_to(instruction, convert_constant(graph, instruction, value));
  }
  switch (instruction->opcode) {
    case Narrow:
      if (range_of(instruction->scalar).contains(range_of(value))) return fold_to(instruction, value);
      // (byte)(short)x => (byte)x
      return value->is(Narrow) && size_of(value->scalar) >= size_of(instruction->scalar) &&
             fold_operand(instruction, value->operand(0));
    case Widen:
      // Extending with zeros is the cheaper of the two, and one spelling lets value numbering share them.
      if (instruction->has(Flag::Unsigned) || range_of(value).least < 0) return false;
      instruction->set(Flag::Unsigned);
      return true;
    case Truncate: return value->is(Widen) && fold_to(instruction, value->operand(0));
    case IntToFloat:
      if (!instruction->has(Flag::Unsigned) || range_of(value).least < 0) return false;
      instruction->clear(Flag::Unsigned);
      return true;
    case ResizeFloat:
      if (value->type == instruction->type) return fold_to(instruction, value);
      // (float)(double)f => f. The other way round loses digits.
      return instruction->type == ValueType::F32 && value->is(ResizeFloat) &&
             value->operand(0)->type == ValueType::F32 && fold_to(instruction, value->operand(0));
    case Bitcast:
      return value->is(Bitcast) && value->operand(0)->type == instruction->type &&
             fold_to(instruction, value->operand(0));
    case Retype: {
      const bool is_good_byref = value->type == ValueType::Ref || value->is_floating();
      return (value->type == instruction->type || (instruction->type == ValueType::Byref && is_good_byref)) &&
             fold_to(instruction, value);
    }
    default: return false;
  }
}

}  // namespace hunch::jit
