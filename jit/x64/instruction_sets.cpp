// The classes under System.Runtime.Intrinsics.X86, up to AVX2. A method's name means much the same in all of them, so
// the class only says whether it is supported. A method becomes a portable operation where there is one, which the
// optimiser can see into, and otherwise a Hardware instruction from instruction_table.cpp.
#include "jit/intrinsics/instruction_sets.h"

#include <cpuid.h>

#include <algorithm>

#include "base/os_processor.h"
#include "jit/x64/hardware_builder.h"
#include "jit/x64/instruction_table.h"
#include "jit/x64/registers.h"

namespace hunch::jit {
namespace x64 {
namespace {

using enum Opcode;
using enum asmjit::x86::Inst::Id;

bool is_pointer(vm::Type* type) { return type->element_type() == vm::ElementType::Pointer; }

// The number that a type is, points at, or has in its lanes.
vm::Type* number_in(vm::Type* type) {
  if (is_pointer(type)) return type->element()->element_type() == vm::ElementType::Void ? type : type->element();
  return vector_type_of(type) != ValueType::Void ? type->instantiation()[0] : type;
}

Scalar lane_of(vm::Type* type) { return layout_of(number_in(type)).pieces[0].scalar; }

ValueType result_type_of(const IntrinsicCall& call) {
  const vm::ValueLayout* layout = vm::result_layout(call.method->signature().return_type);
  return layout ? value_type_of(layout->pieces[0].scalar) : ValueType::Void;
}

std::string without_widths(std::string_view name) {
  constexpr std::string_view word = "Vector";
  std::string text(name);
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos;) text.erase(at += word.size(), 3);
  return text;
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

Instruction* expand_count(const IntrinsicCall& call, Opcode opcode) {
  Instruction* count = call.builder.emit(opcode, ValueType::I32, {call[0]});
  return call[0]->type == ValueType::I64 ? call.builder.widen(count, Flag::Unsigned) : count;
}

Instruction* expand_portable_scalar(const IntrinsicCall& call) {
  if (call.name == "LeadingZeroCount") return expand_count(call, LeadingZeros);
  if (call.name == "TrailingZeroCount") return expand_count(call, TrailingZeros);
  if (call.name == "PopCount") return expand_count(call, PopCount);
  if (call.name != "MultiplyNoFlags") return nullptr;
  if (call.arguments.size() == 3) {
    call.builder.store(scalar_of(call[0]->type), call.checked_pointer(2), 0,
                       call.builder.binary(Mul, call[0], call[1]));
  }
  return call.builder.binary(MulHigh, call[0], call[1], Flag::Unsigned);
}

Instruction* expand_portable_vector(const VectorCall& v, std::string_view name) {
  static constexpr std::pair<std::string_view, Opcode> binaries[] = {
      {"Add", LaneAdd},
      {"AddSaturate", LaneAddSaturating},
      {"Subtract", LaneSub},
      {"SubtractSaturate", LaneSubSaturating},
      {"MultiplyLow", LaneMul},
      {"Divide", LaneDiv},
      {"And", LaneAnd},
      {"Or", LaneOr},
      {"Xor", LaneXor},
      {"CompareEqual", LaneEqual},
      {"CompareGreaterThan", LaneGreater},
  };
  const IntrinsicCall& call = v.call;
  for (const auto& [binary, opcode] : binaries) {
    if (name == binary) return v.emit(opcode, {v[0], v[1]});
  }
  if (name == "AndNot") return v.emit(LaneAndNot, {v[1], v[0]});
  if (name == "CompareLessThan") return v.emit(LaneGreater, {v[1], v[0]});
  if (name == "MoveMask") return v.sign_bits(v[0]);
  if (name == "MultiplyAdd") return v.emit(LaneMultiplyAdd, {v[0], v[1], v[2]});
  if (name == "Sqrt") return v.emit(LaneSqrt, {v[0]});
  if (name == "LoadVector" || name == "LoadAlignedVector" || name == "LoadDquVector")
    return call.builder.load(scalar_of(v.type), call.checked_pointer(0));
  if (name == "Store" || name == "StoreAligned") {
    Instruction* vector = v[1];
    call.builder.store(scalar_of(v.type), call.checked_pointer(0), 0, vector);
    return vector;
  }
  if (name == "ExtractVector" && call[1]->is_integer()) return v.half(v[0], call[1]->immediate & 1);
  if (name == "InsertVector" && call[2]->is_integer()) return v.with_half(v[0], call[2]->immediate & 1, v[1]);
  if (v.is_float()) return name == "Multiply" ? v.emit(LaneMul, {v[0], v[1]}) : nullptr;
  if (name == "Min" || name == "Max") return v.emit(name == "Min" ? LaneMin : LaneMax, {v[0], v[1]});
  return name.starts_with("ConvertToInt") || name.starts_with("ConvertToUInt") ? v.extract(v[0], 0) : nullptr;
}

// Compare[Scalar]<word>, or CompareScalar(Ordered|Unordered)<word>, whose two kinds differ only in masked exceptions.
Instruction* expand_named_comparison(const VectorCall& v, std::string_view word) {
  ValueBuilder& builder = v.call.builder;
  const bool is_scalar = remove_prefix(word, "Scalar");
  if (const std::optional<uint8_t> test = find_comparison(word)) {
    const Forms& forms = find_instruction_row(is_scalar ? "CompareScalar" : "Compare")->forms;
    return compute(builder, v.type, form_for(forms, v.lane), Shape::Immediate, {v[0], v[1], builder.graph.i32(*test)});
  }
  if (!remove_prefix(word, "Ordered") && !remove_prefix(word, "Unordered")) return nullptr;
  using enum Condition;
  const Condition strict = word.starts_with("Less") ? Less : Greater;
  const Condition condition = word == "Equal"            ? Equal
                              : word == "NotEqual"       ? NotEqual
                              : !word.ends_with("Equal") ? strict
                              : strict == Less           ? LessEqual
                                                         : GreaterEqual;
  return builder.compare(condition, v.extract(v[0], 0), v.extract(v[1], 0));
}

Instruction* expand_rounding(const VectorCall& v, std::string_view name) {
  const bool is_scalar = name.ends_with("Scalar");
  const std::optional<uint8_t> rounding = find_rounding(name.substr(0, name.find("Scalar")));
  if (!rounding) return nullptr;
  const bool is_single = v.lane == Scalar::F32;
  Instruction* mode = v.call.graph.i32(*rounding);
  if (!is_scalar)
    return compute(v.call.builder, v.type, is_single ? kIdVroundps : kIdVroundpd, Shape::Immediate, {v[0], mode});
  return compute(v.call.builder, v.type, is_single ? kIdVroundss : kIdVroundsd, Shape::Immediate,
                 {v[0], v[v.count() - 1], mode});
}

// (base, indices, scale) or (old lanes, base, indices, mask, scale). The IL turns any other scale into a constant.
Instruction* expand_gather(const VectorCall& v) {
  const IntrinsicCall& call = v.call;
  const Instruction* scale = call[v.count() - 1];
  if (!scale->is_integer() || scale->immediate > 8 || !std::has_single_bit<uint64_t>(scale->immediate)) return nullptr;
  const bool is_masked = v.count() == 5;
  const uint32_t base = is_masked ? 1 : 0;
  const VectorBuilder result(call.builder, result_type_of(call), v.lane);
  const bool has_long_lanes = v.lane_size() == 8;
  const asmjit::InstId id = lane_of(call.parameter(base + 1)) == Scalar::I64
                                ? (has_long_lanes ? kIdVpgatherqq : kIdVpgatherqd)
                                : (has_long_lanes ? kIdVpgatherdq : kIdVpgatherdd);
  Instruction* operands[] = {call[base], v[base + 1], is_masked ? v[3] : result.constant(UINT64_MAX),
                             is_masked ? v[0] : result.constant(0)};
  return build_hardware(call.builder, HardwareRead, result.type, operands, id, Shape::Gather,
                        std::countr_zero<uint64_t>(scale->immediate));
}

// The instruction traps on a quotient that does not fit, so it only ever sees magnitudes that have been checked.
Value expand_wide_division(const VectorCall& v) {
  const IntrinsicCall& call = v.call;
  ValueBuilder& builder = call.builder;
  const ValueType type = call[0]->type;
  const bool is_signed = call.parameter(0) != call.parameter(1);
  Instruction* zero = call.graph.zero(type);
  const auto sign_of = [&](Instruction* value) {
    return is_signed ? builder.binary(ShiftRight, value, call.graph.i32(8 * size_of(type) - 1)) : zero;
  };
  const auto with_sign = [&](Instruction* value, Instruction* sign) {
    return builder.binary(Sub, builder.binary(Xor, value, sign), sign);
  };
  Instruction* sign = sign_of(call[1]);
  Instruction* borrow = builder.select(Condition::Equal, call[0], zero, sign, zero);
  Instruction* operands[] = {with_sign(call[0], sign), builder.binary(Sub, builder.binary(Xor, call[1], sign), borrow),
                             with_sign(call[2], sign_of(call[2]))};
  builder.throw_if(Condition::Equal, call[2], zero, vm::FailureKind::DivideByZero);
  builder.throw_if(Condition::AboveEqual, operands[1], operands[2], vm::FailureKind::Overflow);
  Instruction* quotient = build_hardware(builder, HardwareRead, type, operands, kIdDiv, Shape::Divide);
  if (is_signed) {
    sign = builder.binary(Xor, sign, sign_of(call[2]));
    Instruction* most = call.graph.constant(type, type == ValueType::I32 ? INT32_MAX : INT64_MAX);
    builder.throw_if(Condition::Above, quotient, builder.binary(Sub, most, sign), vm::FailureKind::Overflow);
    quotient = with_sign(quotient, sign);
  }
  Value pair = quotient;
  pair.parts[1] = builder.binary(Sub, call[0], builder.binary(Mul, quotient, call[2]));
  pair.layout = &layout_of(v.return_type());
  return pair;
}

Value expand_wide_multiplication(const IntrinsicCall& call) {
  const Flag signedness = call.parameter(0)->element_type() == vm::ElementType::U8 ? Flag::Unsigned : Flag::None;
  Value pair = call.builder.binary(Mul, call[0], call[1]);
  pair.parts[1] = call.builder.binary(MulHigh, call[0], call[1], signedness);
  pair.layout = &layout_of(call.method->signature().return_type);
  return pair;
}

Instruction* expand_access(const VectorCall& v, Rule rule, asmjit::InstId id, std::span<Instruction*> operands) {
  const ValueType type = result_type_of(v.call);
  if (!is_pointer(v.call.parameter(0))) std::swap(operands[0], operands[1]);
  if (rule == Rule::AsGiven) v.call.builder.null_check(operands[0]);
  if (type != ValueType::Void) return build_hardware(v.call.builder, HardwareRead, type, operands, id, Shape::Load);
  return build_hardware(v.call.builder, HardwareWrite, type, operands, id, Shape::Store);
}

Instruction* expand_row(const VectorCall& v, const InstructionRow& row) {
  const IntrinsicCall& call = v.call;
  const std::span<vm::Type* const> parameters = call.method->signature().parameters;
  const Scalar lane = row.rule == Rule::Converting ? lane_of(parameters.back()) : v.lane;
  const asmjit::InstId unsigned_form = v.is_unsigned ? form_for(row.unsigned_forms, lane) : kIdNone;
  const asmjit::InstId id = unsigned_form != kIdNone ? unsigned_form : form_for(row.forms, lane);
  std::vector<Instruction*> operands;
  for (uint32_t i = 0; i < v.count(); i++) operands.push_back(v.is_vector(i) ? v[i] : call[i]);
  if (std::ranges::any_of(parameters, is_pointer)) return expand_access(v, row.rule, id, operands);

  ValueBuilder& builder = call.builder;
  const ValueType type = result_type_of(call);
  const auto build = [&](Shape shape, auto detail) {
    return build_hardware(builder, Hardware, type, operands, id, shape, static_cast<uint32_t>(detail));
  };
  // The comparison tells the optimiser that the result is 0 or 1.
  const auto test = [&](asmjit::x86::CondCode code) {
    return builder.compare(Condition::NotEqual, build(Shape::Test, code), call.graph.i32(0));
  };
  using enum asmjit::x86::CondCode;
  // Its 64-bit form takes and gives 32 bits too, which the optimiser should see.
  if (id == kIdCrc32 && type == ValueType::I64) {
    operands[0] = builder.coerce(operands[0], ValueType::I32);
    return builder.widen(build_hardware(builder, Hardware, ValueType::I32, operands, id, Shape::InPlace, 8),
                         Flag::Unsigned);
  }
  switch (row.rule) {
    case Rule::Reversed: std::ranges::reverse(operands); break;
    case Rule::Merging: operands.resize(2, operands[0]); break;
    case Rule::InPlace: return build(Shape::InPlace, size_of(lane_of(parameters[1])));
    case Rule::TestZero: return test(kZ);
    case Rule::TestCarry: return test(kC);
    case Rule::TestNeither: return test(kA);
    default: break;
  }
  if (v.type == ValueType::Void) {
    // Such an instruction's operands all have one size.
    if (type == ValueType::I64) operands.back() = builder.widen(operands.back(), Flag::Unsigned);
    return build(Shape::Plain, 0);
  }
  if (!v.is_vector(v.count() - 1) && size_of(lane_of(parameters.back())) == 1) {
    constexpr int64_t comparison_count = 32;
    if (parameters.back()->is_enum()) {
      builder.throw_if(Condition::AboveEqual, operands.back(), call.graph.i32(comparison_count),
                       vm::FailureKind::ArgumentOutOfRange);
    }
    operands.back() = builder.narrow(Scalar::U8, operands.back());
    if (!is_float(type)) return build(Shape::Immediate, 0);
    // A float is extracted to a general register.
    return builder.emit(Bitcast, type,
                        {build_hardware(builder, Hardware, ValueType::I32, operands, id, Shape::Immediate)});
  }
  const bool is_binary = row.rule == Rule::AsGiven && operands.size() == 2 && operands[1]->type == type;
  return build(is_binary ? Shape::Binary : Shape::Plain, 0);
}

Instruction* expand_operation(const VectorCall& v) {
  const std::string text = without_widths(v.call.name);
  std::string_view name = text;
  Instruction* portable = v.type == ValueType::Void ? expand_portable_scalar(v.call) : expand_portable_vector(v, name);
  if (portable) return portable;
  if (name.starts_with("Gather")) return expand_gather(v);
  if (name == "BitFieldExtract" && v.count() == 3) return nullptr;
  if (name == "MaskMove") {
    Instruction* operands[] = {v.call.checked_pointer(2), v[0], v[1]};
    return build_hardware(v.call.builder, HardwareWrite, ValueType::Void, operands, kIdVmaskmovdqu, Shape::StoreAtRdi);
  }
  if (const InstructionRow* row = find_instruction_row(name)) return expand_row(v, *row);
  if (Instruction* found = remove_prefix(name, "Compare") ? expand_named_comparison(v, name) : expand_rounding(v, name))
    return found;
  vm::fail(vm::FailureKind::NotImplemented, "Hunch has no instruction for '" + v.call.method->display_name() + "'.");
}

// The classes that .NET's settings take away together.
bool is_allowed(std::string_view name, std::string_view part) {
  using enum os::InstructionLevel;
  const os::InstructionLimits& limits = os::instruction_limits();
  if (name == "Aes" || name == "Pclmulqdq") return limits.allows_aes && (part != "V256" || limits.level >= Avx);
  if (name == "X86Base" || name == "Sse" || name == "Sse2") return true;
  if (name.starts_with("Ss") || name == "Popcnt") return limits.level >= Sse42;
  return limits.level >= (name == "Avx" ? Avx : All);
}

void identify_processor(uint32_t* registers, uint32_t leaf, uint32_t subleaf) {
  __cpuid_count(leaf, subleaf, registers[0], registers[1], registers[2], registers[3]);
}

}  // namespace
}  // namespace x64

// Everything is emitted in its AVX form, so even the oldest classes need what vectors need.
bool supports_instruction_set(std::string_view family, std::string_view name, std::string_view part) {
  if (family != "X86" || os::widest_vector_in_bytes() == 0 || !x64::is_allowed(name, part)) return false;
  if (name == "Pclmulqdq" && part == "V256") return __builtin_cpu_supports("vpclmulqdq");
  if (!part.empty() && part != "X64") return false;
  if (name == "Pclmulqdq") return __builtin_cpu_supports("pclmul");
  if (name == "Aes") return __builtin_cpu_supports("aes");
  if (name == "Bmi1" || name == "Bmi2" || name == "Lzcnt") return x64::has_bit_manipulation();
  static constexpr std::string_view implied[] = {"X86Base", "Sse",    "Sse2", "Sse3", "Ssse3", "Sse41",
                                                 "Sse42",   "Popcnt", "Avx",  "Avx2", "Fma"};
  return std::ranges::find(implied, name) != std::end(implied);
}

Expansion expand_instruction(const IntrinsicCall& call) {
  using namespace x64;
  if (call.name == "CpuId" && call.arguments.size() == 2) return std::nullopt;
  if (call.name == "CpuId" || call.name == "__cpuidex") {
    call.builder.call_leaf(reinterpret_cast<const void*>(identify_processor), ValueType::Void,
                           {call[0], call[1], call[2]});
    return Value();
  }
  if (call.name == "BigMul") return expand_wide_multiplication(call);
  if (call.arguments.empty()) {
    const asmjit::InstId id = find_instruction_row(call.name)->forms[0];
    build_hardware(call.builder, Opcode::HardwareWrite, ValueType::Void, {}, id, Shape::Plain);
    return Value();
  }
  vm::Type* vector = first_vector_of(call);
  const VectorCall v(call, vector ? vector_type_of(vector) : ValueType::Void, number_in(call.parameter(0)));
  return call.name == "DivRem" ? expand_wide_division(v) : v.finish(expand_operation(v));
}

}  // namespace hunch::jit
