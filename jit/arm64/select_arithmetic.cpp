#include <asmjit/arm/a64utils.h>

#include "base/check.h"
#include "jit/arm64/selector.h"

namespace hunch::jit::arm64 {

using a64::Inst;

void Selector::emit_logical(InstId instruction) {
  const uint32_t width = 8 * result().size();
  const uint64_t bits = static_cast<uint64_t>(current_->operand(1)->immediate) & (UINT64_MAX >> (64 - width));
  if (current_->is(Opcode::And) && is_encoded(1) && leave_bit_to_branch(bits)) return;
  const bool fits = is_encoded(1) && a64::Utils::isLogicalImm(bits, width);
  as_.emit(instruction, result(), gp(0), fits ? Operand(asmjit::Imm(bits)) : Operand(in_register(1)));
}

void Selector::emit_multiply_high() {
  const bool is_unsigned = current_->has(Flag::Unsigned);
  if (result().isGpX()) {
    as_.emit(is_unsigned ? Inst::kIdUmulh : Inst::kIdSmulh, result(), gp(0), gp(1));
    return;
  }
  as_.emit(is_unsigned ? Inst::kIdUmull : Inst::kIdSmull, result().x(), gp(0), gp(1));
  as_.lsr(result().x(), result().x(), 32);
}

void Selector::emit_checked() {
  const bool is_unsigned = current_->has(Flag::Unsigned);
  const CodeLabel overflow = defer_throw();
  if (!current_->is(Opcode::CheckedMul)) {
    const bool adds = current_->is(Opcode::CheckedAdd);
    as_.emit(adds ? Inst::kIdAdds : Inst::kIdSubs, result(), gp(0), gp(1));
    return assembler_.jump_if(!is_unsigned ? CondCode::kVS : adds ? CondCode::kHS : CondCode::kLO, overflow);
  }
  // The product fits if its upper half only extends the lower.
  if (result().isGpX()) {
    as_.emit(is_unsigned ? Inst::kIdUmulh : Inst::kIdSmulh, scratch, gp(0), gp(1));
  } else {
    as_.emit(is_unsigned ? Inst::kIdUmull : Inst::kIdSmull, scratch, gp(0), gp(1));
    as_.lsr(scratch, scratch, 32);
  }
  as_.mul(result(), gp(0), gp(1));
  if (is_unsigned) return assembler_.jump_if_zero(scratch, false, overflow);
  as_.asr(like(second_scratch, result()), result(), 8 * result().size() - 1);
  as_.cmp(like(scratch, result()), like(second_scratch, result()));
  assembler_.jump_if(CondCode::kNE, overflow);
}

void Selector::emit_shift() {
  const bool rotates = current_->is(Opcode::RotateLeft);
  const InstId right = current_->has(Flag::Unsigned) ? Inst::kIdLsr : Inst::kIdAsr;
  const InstId instruction = rotates ? Inst::kIdRor : current_->is(Opcode::ShiftLeft) ? Inst::kIdLsl : right;
  if (is_encoded(1)) {
    const int64_t count = current_->operand(1)->immediate;
    as_.emit(instruction, result(), gp(0), asmjit::Imm((rotates ? -count : count) & (8 * result().size() - 1)));
    return;
  }
  if (rotates) as_.neg(scratch.w(), gp(1));
  as_.emit(instruction, result(), gp(0), like(rotates ? a64::Gp(scratch) : gp(1), result()));
}

void Selector::emit_bit_count() {
  const a64::Gp to = like(result(), gp(0));
  if (current_->is(Opcode::PopCount)) {
    as_.fmov(a64::d31, gp(0).x());
    as_.cnt(a64::v31.b8(), a64::v31.b8());
    as_.addv(a64::b31, a64::v31.b8());
    as_.fmov(result(), a64::s31);
  } else if (current_->is(Opcode::TrailingZeros)) {
    as_.rbit(to, gp(0));
    as_.clz(to, to);
  } else {
    as_.clz(to, gp(0));
  }
}

void Selector::extend(const a64::Gp& to, const a64::Gp& from, Scalar scalar) {
  constexpr InstId by_scalar[] = {Inst::kIdSxtb, Inst::kIdUxtb, Inst::kIdSxth, Inst::kIdUxth};
  if (size_of(scalar) >= 4) return move_if_different(to, from);
  as_.emit(by_scalar[static_cast<int>(scalar)], to.w(), from.w());
}

void Selector::emit_integer_operation() {
  using enum Opcode;
  const bool is_unsigned = current_->has(Flag::Unsigned);
  const auto unary = [&](InstId instruction) { as_.emit(instruction, result(), gp(0)); };
  const auto binary = [&](InstId instruction) { as_.emit(instruction, result(), gp(0), in_register(1)); };
  switch (current_->opcode) {
    case Add:
      if (!is_encoded(1)) return binary(Inst::kIdAdd);
      if (emit_sum_for_branch(current_->operand(1)->immediate)) return;
      return assembler_.add_constant(result(), gp(0), current_->operand(1)->immediate);
    case Sub:
      if (!is_encoded(1) || current_->operand(1)->immediate == INT64_MIN) return binary(Inst::kIdSub);
      return assembler_.add_constant(result(), gp(0), -current_->operand(1)->immediate);
    case Mul: return binary(Inst::kIdMul);
    case And: return emit_logical(Inst::kIdAnd);
    case Or: return emit_logical(Inst::kIdOrr);
    case Xor: return emit_logical(Inst::kIdEor);
    case MulHigh: return emit_multiply_high();
    case Div: return binary(is_unsigned ? Inst::kIdUdiv : Inst::kIdSdiv);
    case Rem:
      as_.emit(is_unsigned ? Inst::kIdUdiv : Inst::kIdSdiv, like(scratch, result()), gp(0), gp(1));
      as_.msub(result(), like(scratch, result()), gp(1), gp(0));
      return;
    case CheckedAdd:
    case CheckedSub:
    case CheckedMul: return emit_checked();
    case ShiftLeft:
    case ShiftRight:
    case RotateLeft: return emit_shift();
    case Neg: return unary(Inst::kIdNeg);
    case Not: return unary(Inst::kIdMvn);
    case ByteSwap: return unary(Inst::kIdRev);
    case LeadingZeros:
    case TrailingZeros:
    case PopCount: return emit_bit_count();
    case Narrow: return extend(result(), gp(0), current_->scalar);
    case Widen: return is_unsigned ? move_if_different(result().w(), gp(0)) : unary(Inst::kIdSxtw);
    case Truncate: as_.mov(result(), gp(0).w()); return;
    case Retype: return move_if_different(result(), gp(0));
    case Bitcast: as_.fmov(result(), vec(0)); return;
    // These saturate, and give zero for NaN, just as .NET asks.
    case FloatToInt: as_.emit(is_unsigned ? Inst::kIdFcvtzu_v : Inst::kIdFcvtzs_v, result(), vec(0)); return;
    default: fatal(info_of(current_->opcode).text);
  }
}

asmjit::InstId Selector::rounding_instruction() const {
  constexpr InstId roundings[] = {Inst::kIdFrintn_v, Inst::kIdFrintm_v, Inst::kIdFrintp_v, Inst::kIdFrintz_v};
  return roundings[current_->immediate];
}

void Selector::emit_float_operation() {
  using enum Opcode;
  const auto unary = [&](InstId instruction) { as_.emit(instruction, float_result(), vec(0)); };
  const auto binary = [&](InstId instruction) { as_.emit(instruction, float_result(), vec(0), vec(1)); };
  switch (current_->opcode) {
    case Add: return binary(Inst::kIdFadd_v);
    case Sub: return binary(Inst::kIdFsub_v);
    case Mul: return binary(Inst::kIdFmul_v);
    case Div: return binary(Inst::kIdFdiv_v);
    case Neg: return unary(Inst::kIdFneg_v);
    case Abs: return unary(Inst::kIdFabs_v);
    case Sqrt: return unary(Inst::kIdFsqrt_v);
    case Round: return unary(rounding_instruction());
    case ResizeFloat: return unary(Inst::kIdFcvt_v);
    case IntToFloat:
      as_.emit(current_->has(Flag::Unsigned) ? Inst::kIdUcvtf_v : Inst::kIdScvtf_v, float_result(), gp(0));
      return;
    case Bitcast: as_.fmov(float_result(), gp(0)); return;
    default: fatal(info_of(current_->opcode).text);
  }
}

}  // namespace hunch::jit::arm64
