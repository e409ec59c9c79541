#include <cmath>
#include <limits>

#include "jit/import/importer.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::jit {
namespace {

constexpr Flag is_signed = Flag::None;
constexpr Flag is_unsigned = Flag::Unsigned;

double remainder_of_doubles(double a, double b) { return std::fmod(a, b); }
float remainder_of_floats(float a, float b) { return std::fmod(a, b); }

}  // namespace

void Importer::balance(Instruction*& left, Instruction*& right, Flag signedness) {
  if (left->type == right->type) return;
  if (is_float(left->type) || is_float(right->type)) {
    left = builder_.coerce(left, ValueType::F64);
    right = builder_.coerce(right, ValueType::F64);
  } else {
    left = builder_.widen(left, signedness);
    right = builder_.widen(right, signedness);
  }
}

void Importer::import_binary(Opcode opcode, Flag signedness) {
  Instruction* right = pop_scalar();
  Instruction* left = pop_scalar();
  balance(left, right, signedness);
  const bool adds = opcode == Opcode::Add || opcode == Opcode::CheckedAdd;
  const bool subtracts = opcode == Opcode::Sub || opcode == Opcode::CheckedSub;
  if (is_float(left->type) && opcode != Opcode::Add && opcode != Opcode::Sub && opcode != Opcode::Mul) {
    fail_invalid_il("an integer operation is applied to floats");
  }
  if (adds && is_traced(right->type)) std::swap(left, right);
  if (is_traced(left->type) && (subtracts || (adds && !is_traced(right->type)))) {
    const ValueType type = is_traced(right->type) ? ValueType::I64 : ValueType::Byref;
    if (opcode == Opcode::Add) return push(builder_.element_address(left, right, 1, 0));
    return push(builder_.emit(opcode, type, {left, right}, signedness));
  }
  if (is_traced(left->type)) left = builder_.coerce(left, ValueType::I64);
  if (is_traced(right->type)) right = builder_.coerce(right, ValueType::I64);
  push(builder_.binary(opcode, left, right, signedness));
}

void Importer::import_division(Opcode opcode, Flag signedness) {
  Instruction* right = pop_scalar();
  Instruction* left = pop_scalar();
  balance(left, right, signedness);
  const ValueType type = left->type;
  if (is_traced(type) || is_traced(right->type)) fail_invalid_il("a reference is divided");
  if (is_float(type) && opcode == Opcode::Rem) {
    const void* function = type == ValueType::F32 ? reinterpret_cast<const void*>(remainder_of_floats)
                                                  : reinterpret_cast<const void*>(remainder_of_doubles);
    return push(builder_.call_leaf(function, type, {left, right}));
  }
  if (!is_float(type)) {
    builder_.throw_if(Condition::Equal, right, graph_.zero(type), vm::FailureKind::DivideByZero);
    if (signedness == is_signed && (!right->is_integer() || right->is_integer(-1))) {
      Instruction* least = graph_.constant(type, type == ValueType::I32 ? INT32_MIN : INT64_MIN);
      Instruction* suspect =
          builder_.select(Condition::Equal, right, graph_.constant(type, -1), left, graph_.zero(type));
      builder_.throw_if(Condition::Equal, suspect, least, vm::FailureKind::Overflow);
    }
  }
  push(builder_.binary(opcode, left, right, signedness));
}

void Importer::import_shift(Opcode opcode, Flag signedness) {
  Instruction* count = pop_as(ValueType::I32);
  Instruction* value = pop_scalar();
  if (value->type != ValueType::I32) value = builder_.coerce(value, ValueType::I64);
  push(builder_.binary(opcode, value, count, signedness));
}

void Importer::import_compare(Condition condition) {
  Instruction* right = pop_scalar();
  Instruction* left = pop_scalar();
  balance(left, right, is_signed);
  // This is how IL spells `x != null`.
  if (condition == Condition::Above && right->is_integer(0)) condition = Condition::NotEqual;
  push(builder_.compare(condition, left, right));
}

void Importer::import_conversion(Scalar target, Flag signedness) {
  Instruction* value = pop_scalar();
  const ValueType type = value_type_of(target);
  if (is_float(value->type)) {
    const bool is_small = size_of(target) < 4;
    value = builder_.emit(Opcode::FloatToInt, type, {value}, is_small ? is_signed : signedness);
    if (is_small && vm::behavior_of(method_->world()).saturates_small_conversions) {
      const int32_t values = 1 << 8 * size_of(target);
      Instruction* least = graph_.i32(signedness == is_signed ? -values / 2 : 0);
      Instruction* most = graph_.i32(least->immediate + values - 1);
      value = builder_.select(Condition::Less, value, least, least, value);
      value = builder_.select(Condition::Greater, value, most, most, value);
    }
  } else {
    value = builder_.coerce(type == ValueType::I64 ? builder_.widen(value, signedness) : value, type);
  }
  push(builder_.narrow(target, value));
}

void Importer::import_checked_conversion(Scalar target, Flag signedness, Flag source_signedness) {
  const auto overflow_if = [&](Condition condition, Instruction* value, Instruction* limit) {
    builder_.throw_if(condition, value, limit, vm::FailureKind::Overflow);
  };
  const int bits = static_cast<int>(8 * size_of(target)) - (signedness == is_signed ? 1 : 0);
  Instruction* value = pop_scalar();
  if (is_float(value->type)) {
    value = builder_.coerce(value, ValueType::F64);
    const double limit = std::ldexp(1, bits);
    const double least = signedness == is_signed ? -limit : 0;
    overflow_if(Condition::AboveEqual, value, graph_.floating_point(ValueType::F64, limit));
    // One below the least long is not a double, and neither is anything between the two.
    overflow_if(bits == 63 ? Condition::Below : Condition::BelowEqual, value,
                graph_.floating_point(ValueType::F64, least - 1));
  } else {
    value = builder_.coerce(builder_.widen(value, source_signedness), ValueType::I64);
    const auto greatest = static_cast<int64_t>(UINT64_MAX >> (64 - std::min(bits, 63)));
    if (signedness == is_signed && source_signedness == is_signed) {
      if (bits < 63)
        overflow_if(Condition::NotEqual, value,
                    builder_.widen(builder_.narrow(target, builder_.coerce(value, ValueType::I32))));
    } else if (bits < 64 || source_signedness == is_signed) {
      overflow_if(Condition::Above, value, graph_.i64(greatest));
    }
  }
  push(value);
  import_conversion(target, signedness);
}

void Importer::import_float_conversion(ValueType target, Flag source_signedness) {
  Instruction* value = pop_scalar();
  // Going through double would round twice.
  const std::optional<IlInstruction> next = peek();
  if (il_.opcode == Il::ConvRUn && next && next->opcode == Il::ConvR4) target = ValueType::F32;
  if (is_float(value->type)) return push(builder_.coerce(value, target));
  if (is_traced(value->type)) value = builder_.coerce(value, ValueType::I64);
  push(builder_.emit(Opcode::IntToFloat, target, {value}, source_signedness));
}

bool Importer::import_arithmetic() {
  using enum Scalar;
  switch (il_.opcode) {
    case Il::Add: import_binary(Opcode::Add); break;
    case Il::Sub: import_binary(Opcode::Sub); break;
    case Il::Mul: import_binary(Opcode::Mul); break;
    case Il::And: import_binary(Opcode::And); break;
    case Il::Or: import_binary(Opcode::Or); break;
    case Il::Xor: import_binary(Opcode::Xor); break;
    case Il::AddOvf: import_binary(Opcode::CheckedAdd); break;
    case Il::SubOvf: import_binary(Opcode::CheckedSub); break;
    case Il::MulOvf: import_binary(Opcode::CheckedMul); break;
    case Il::AddOvfUn: import_binary(Opcode::CheckedAdd, is_unsigned); break;
    case Il::SubOvfUn: import_binary(Opcode::CheckedSub, is_unsigned); break;
    case Il::MulOvfUn: import_binary(Opcode::CheckedMul, is_unsigned); break;
    case Il::Div: import_division(Opcode::Div, is_signed); break;
    case Il::Rem: import_division(Opcode::Rem, is_signed); break;
    case Il::DivUn: import_division(Opcode::Div, is_unsigned); break;
    case Il::RemUn: import_division(Opcode::Rem, is_unsigned); break;
    case Il::Shl: import_shift(Opcode::ShiftLeft, is_signed); break;
    case Il::Shr: import_shift(Opcode::ShiftRight, is_signed); break;
    case Il::ShrUn: import_shift(Opcode::ShiftRight, is_unsigned); break;
    case Il::Neg:
    case Il::Not: {
      Instruction* value = pop_scalar();
      if (is_traced(value->type) || (il_.opcode == Il::Not && is_float(value->type)))
        fail_invalid_il("an operand has the wrong type");
      push(builder_.emit(il_.opcode == Il::Neg ? Opcode::Neg : Opcode::Not, value->type, {value}));
      break;
    }
    case Il::Ckfinite: {
      Instruction* value = pop_scalar();
      Instruction* magnitude = builder_.emit(Opcode::Abs, ValueType::F64, {builder_.coerce(value, ValueType::F64)});
      builder_.throw_if(Condition::AboveEqual, magnitude,
                        graph_.floating_point(ValueType::F64, std::numeric_limits<double>::infinity()),
                        vm::FailureKind::Overflow);
      push(value);
      break;
    }

    case Il::Ceq: import_compare(Condition::Equal); break;
    case Il::Cgt: import_compare(Condition::Greater); break;
    case Il::CgtUn: import_compare(Condition::Above); break;
    case Il::Clt: import_compare(Condition::Less); break;
    case Il::CltUn: import_compare(Condition::Below); break;

    case Il::ConvI1: import_conversion(I8, is_signed); break;
    case Il::ConvU1: import_conversion(U8, is_unsigned); break;
    case Il::ConvI2: import_conversion(I16, is_signed); break;
    case Il::ConvU2: import_conversion(U16, is_unsigned); break;
    case Il::ConvI4: import_conversion(I32, is_signed); break;
    case Il::ConvU4: import_conversion(I32, is_unsigned); break;
    case Il::ConvI:
    case Il::ConvI8: import_conversion(I64, is_signed); break;
    case Il::ConvU:
    case Il::ConvU8: import_conversion(I64, is_unsigned); break;
    case Il::ConvR4: import_float_conversion(ValueType::F32, is_signed); break;
    case Il::ConvR8: import_float_conversion(ValueType::F64, is_signed); break;
    case Il::ConvRUn: import_float_conversion(ValueType::F64, is_unsigned); break;

    case Il::ConvOvfI1: import_checked_conversion(I8, is_signed, is_signed); break;
    case Il::ConvOvfU1: import_checked_conversion(U8, is_unsigned, is_signed); break;
    case Il::ConvOvfI2: import_checked_conversion(I16, is_signed, is_signed); break;
    case Il::ConvOvfU2: import_checked_conversion(U16, is_unsigned, is_signed); break;
    case Il::ConvOvfI4: import_checked_conversion(I32, is_signed, is_signed); break;
    case Il::ConvOvfU4: import_checked_conversion(I32, is_unsigned, is_signed); break;
    case Il::ConvOvfI:
    case Il::ConvOvfI8: import_checked_conversion(I64, is_signed, is_signed); break;
    case Il::ConvOvfU:
    case Il::ConvOvfU8: import_checked_conversion(I64, is_unsigned, is_signed); break;
    case Il::ConvOvfI1Un: import_checked_conversion(I8, is_signed, is_unsigned); break;
    case Il::ConvOvfU1Un: import_checked_conversion(U8, is_unsigned, is_unsigned); break;
    case Il::ConvOvfI2Un: import_checked_conversion(I16, is_signed, is_unsigned); break;
    case Il::ConvOvfU2Un: import_checked_conversion(U16, is_unsigned, is_unsigned); break;
    case Il::ConvOvfI4Un: import_checked_conversion(I32, is_signed, is_unsigned); break;
    case Il::ConvOvfU4Un: import_checked_conversion(I32, is_unsigned, is_unsigned); break;
    case Il::ConvOvfIUn:
    case Il::ConvOvfI8Un: import_checked_conversion(I64, is_signed, is_unsigned); break;
    case Il::ConvOvfUUn:
    case Il::ConvOvfU8Un: import_checked_conversion(I64, is_unsigned, is_unsigned); break;
    default: return false;
  }
  return true;
}

}  // namespace hunch::jit
