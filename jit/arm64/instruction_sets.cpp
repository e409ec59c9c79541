// The classes under System.Runtime.Intrinsics.Arm, but for SVE's. A method's name means the same in all of them, and is
// made of words that each say one thing. Some of those pick a row of instruction_table.cpp, and the rest, with the
// types of the parameters, pick a form of that row's instruction.
#include "jit/intrinsics/instruction_sets.h"

#include <algorithm>

#include "base/os_processor.h"
#include "jit/arm64/features.h"
#include "jit/arm64/instruction_table.h"
#include "jit/arm64/vector_lists.h"

namespace hunch::jit {
namespace arm64 {
namespace {

using enum Mnemonic;

[[noreturn]] void refuse(const IntrinsicCall& call) {
  vm::fail(vm::FailureKind::NotImplemented, "Hunch has no instruction for '" + call.method->display_name() + "'.");
}

uint32_t lane_size_of(vm::Type* type) { return number_in(type)->value_size(); }

// ArmBase and Crc32.
Instruction* expand_for_integers(const IntrinsicCall& call) {
  ValueBuilder& builder = call.builder;
  if (call.name == "LeadingZeroCount") return builder.emit(Opcode::LeadingZeros, ValueType::I32, {call[0]});
  if (call.name == "MultiplyHigh")
    return builder.binary(Opcode::MulHigh, call[0], call[1], ArmCall(call).is_unsigned ? Flag::Unsigned : Flag::None);
  const uint32_t size = call.parameter(call.arguments.size() - 1)->value_size();
  const uint32_t width = size == 8 ? long_form_bit : 0;
  if (call.name == "LeadingSignCount")
    return compute(builder, ValueType::I32, {cls_general, 1, false, width}, {call[0]});
  if (call.name == "ReverseElementBits")
    return compute(builder, call[0]->type, {rbit_general, 1, false, width}, {call[0]});
  if (!call.name.starts_with("ComputeCrc32")) refuse(call);
  const Form form{call.name.ends_with('C') ? crc32cb : crc32b, 1, false, width | std::countr_zero(size) << 10};
  return compute(builder, ValueType::I32, form, {call[0], call[1]});
}

Instruction* duplicate_lane(const ArmCall& v, ValueType type, Instruction* vector, uint32_t size, Instruction* index) {
  return compute(v.call.builder, type, {dup, size, type == ValueType::V128}, {vector},
                 lane_choice(vector, size, index));
}

// (to, its index, from, its index)
Instruction* copy_lane(const ArmCall& v) {
  Instruction* to = v.held(0);
  Instruction* from = v.held(2);
  Instruction* to_index = v.checked_lane(v.call[1], to);
  Instruction* from_index = v.checked_lane(v.call[3], from);
  if (!from_index->is_integer())
    return v.insert_lane(to, to_index, duplicate_lane(v, v.type, from, v.lane_size(), from_index));
  const Form form{ins, v.lane_size(), true, static_cast<uint32_t>(from_index->immediate) * v.lane_size() << 11};
  return compute(v.call.builder, to->type, form, {to, from}, lane_choice(to, v.lane_size(), to_index));
}

// The methods that only move lanes or their parts. Null for any other.
Instruction* expand_move(const ArmCall& v) {
  const IntrinsicCall& call = v.call;
  const std::string_view name = call.name;
  Instruction* first = v.held(0);
  const bool is_wide = first->type == ValueType::V128;
  if (name.starts_with("DuplicateTo")) return v.filled_with(first, v.result_type());
  if (name.starts_with("Duplicate"))
    return duplicate_lane(v, v.result_type(), first, v.lane_size(), v.checked_lane(call[1], first));
  if (name == "Extract") return v.extract_lane(first, v.checked_lane(call[1], first));
  if (name == "InsertSelectedScalar") return copy_lane(v);
  if (name.starts_with("Insert")) return v.insert_lane(first, v.checked_lane(call[1], first), v.held(2));
  if (name.starts_with("VectorTableLookup")) return expand_table_lookup(v);
  if (name.starts_with("ExtractVector")) {
    const Choice start{v.checked_lane(call[2], first), size_of(first->type) / v.lane_size(),
                       11U + std::countr_zero(v.lane_size())};
    return compute(call.builder, first->type, {ext, 1, is_wide}, {first, v.held(1)}, start);
  }
  if (!name.starts_with("ReverseElement") || name.ends_with("Bits")) return nullptr;
  const Mnemonic reversal = v.lane_size() == 2 ? rev16 : v.lane_size() == 4 ? rev32 : rev64;
  const uint32_t part_size = name.ends_with("32") ? 4 : name.ends_with("16") ? 2 : 1;
  return compute(call.builder, first->type, {reversal, part_size, is_wide}, {first});
}

// A method's name, taken apart.
struct Words {
  const InstructionRow* row;
  bool is_by_lane;  // It multiplies by one lane of its last vector.
  bool is_scalar;
  bool is_lower;
  bool is_upper;
  bool is_reversed;
};

Words read_name(const IntrinsicCall& call) {
  std::string name(call.name);
  Words words{find_instruction_row(std::string(call.method->owner()->name()) + "." + name)};
  if (words.row || (words.row = find_instruction_row(name))) return words;
  const auto take = [&](std::string_view word, std::string_view replacement = "") {
    const size_t at = name.find(word);
    if (at != std::string::npos) name.replace(at, word.size(), replacement);
    return at != std::string::npos;
  };
  words.is_by_lane = take("ByScalar") || take("BySelectedScalar") || take("BySelectedQuadruplet");
  words.is_scalar = take("Scalar");
  words.is_lower = take("Lower");
  words.is_upper = take("Upper");
  words.is_reversed = take("Less", "Greater");
  take("Int32", "Int");
  take("Int64", "Int");
  words.row = find_instruction_row(name);
  if (!words.row) refuse(call);
  return words;
}

// `operands` are the vectors.
Form choose_form(const ArmCall& v, const Words& words, const Vectors& operands) {
  const InstructionRow& row = *words.row;
  Form form{v.is_float() ? row.for_floats : v.is_unsigned ? row.for_unsigned : row.for_signed};
  form.lane_size = lane_size_of(v.return_type());
  for (size_t i = 0; i < operands.size(); i++)
    form.lane_size = std::min(form.lane_size, lane_size_of(v.call.parameter(i)));
  form.is_wide = words.is_upper || (!words.is_lower && operands[0]->type == ValueType::V128);
  if (words.is_scalar && v.is_float() && row.for_one_float != none) {
    form.mnemonic = row.for_one_float;
  } else if (words.is_scalar) {
    form.more_bits = scalar_form_bits;
  }
  if (operands.size() == 2 && number_in(v.call.parameter(0)) != number_in(v.call.parameter(1))) {
    if (row.name == "AddSaturate") form.mnemonic = v.is_unsigned ? usqadd : suqadd;
    if (const Mnemonic wide = from_wide_lanes(form.mnemonic); wide != none) form.mnemonic = wide;
  }
  if (form.mnemonic == none) refuse(v.call);
  return form;
}

// The lane is copied to the others first, unless the instruction can name it. For lanes of 16 bits it could name only
// half of the registers.
void pick_lane(const ArmCall& v, Form& form, Vectors& operands) {
  const uint32_t size = v.mentions("Quadruplet") ? 4 : form.lane_size;
  Instruction* index = v.mentions("Selected") ? v.checked(v.call[v.count() - 1], size_of(operands.back()->type) / size)
                                              : v.call.graph.i32(0);
  if (by_one_lane(form.mnemonic) == none || size < 4 || !index->is_integer()) {
    operands.back() = duplicate_lane(v, v.type, operands.back(), size, index);
    return;
  }
  const uint32_t word = index->immediate * size / 4;
  form.mnemonic = by_one_lane(form.mnemonic);
  form.more_bits |= word / 2 << 11 | word % 2 << 21;
}

// These three take any count, as on .NET, by shifting by a vector.
Instruction* shift_by_any_count(const ArmCall& v, Form form, Instruction* vector) {
  Instruction* count = v.call[1];
  if (form.mnemonic != shl) count = v.call.builder.emit(Opcode::Neg, ValueType::I32, {count});
  form.mnemonic = form.mnemonic == sshr ? sshl : ushl;
  return compute(v.call.builder, vector->type, form, {vector, v.as_integers(1).emit(Opcode::Splat, {count})});
}

// An instruction encodes a count to the right as what it lacks of the width.
Instruction* expand_shift(const ArmCall& v, const Form& form, const Vectors& operands) {
  const uint32_t width = 8 * form.lane_size;
  Instruction* count = operands.size() < v.count() ? v.call[v.count() - 1] : v.call.graph.i32(0);
  if (v.mentions("Right")) count = v.call.builder.binary(Opcode::Sub, v.call.graph.i32(width), count);
  const bool is_plain = form.mnemonic == shl || form.mnemonic == sshr || form.mnemonic == ushr;
  if (is_plain && (!count->is_integer() || static_cast<uint64_t>(count->immediate) >= width))
    return shift_by_any_count(v, form, operands[0]);
  return compute(v.call.builder, v.result_type(), form, operands, {v.checked(count, width), width, 16});
}

Instruction* expand_operation(const ArmCall& v) {
  const IntrinsicCall& call = v.call;
  if (Instruction* moved = expand_move(v)) return moved;
  Vectors operands;
  for (uint32_t i = 0; i < v.count() && !call.parameter(i)->is_primitive(); i++) operands.push_back(v.held(i));
  if (call.name == "XorRotateRight")
    return compute(call.builder, v.type, {xar}, operands, {v.checked(call[2], 64), 64, 10});

  const Words words = read_name(call);
  Form form = choose_form(v, words, operands);
  if (encoding_of(form.mnemonic).sizing == Sizing::Shift) return expand_shift(v, form, operands);
  if (words.is_by_lane) pick_lane(v, form, operands);
  if (words.is_reversed) std::swap(operands[0], operands[1]);
  // The method has its addend first, and the instruction last.
  if (form.mnemonic >= fmadd && form.mnemonic <= fnmsub) std::ranges::rotate(operands, operands.begin() + 1);
  return compute(call.builder, v.result_type(), form, operands);
}

}  // namespace
}  // namespace arm64

bool supports_instruction_set(std::string_view family, std::string_view name, std::string_view part) {
  using namespace arm64;
  if (family != "Arm" || (!part.empty() && part != "Arm64")) return false;
  if (name == "ArmBase" || name == "AdvSimd") return os::instruction_limits().level != os::InstructionLevel::None;
  const auto* found = std::ranges::find(feature_names, name);
  return found != std::end(feature_names) && has_feature(static_cast<Feature>(found - feature_names));
}

Expansion expand_instruction(const IntrinsicCall& call) {
  using namespace arm64;
  if (call.name == "Yield") {
    compute(call.builder, ValueType::Void, {Mnemonic::yield}, {});
    return Value();
  }
  if (call.arguments.empty()) refuse(call);
  if (call.parameter(0)->is_primitive() && !call.name.starts_with("Duplicate")) return expand_for_integers(call);
  const ArmCall v(call);
  if (call.name.starts_with("Load")) return expand_load(v);
  if (!call.name.starts_with("Store")) return v.finish(expand_operation(v));
  expand_store(v);
  return Value();
}

}  // namespace hunch::jit
