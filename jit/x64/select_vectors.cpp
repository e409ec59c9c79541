// Vectors exist only on processors with AVX2 and FMA.
#include <algorithm>

#include "base/check.h"
#include "jit/ir/vector_builder.h"
#include "jit/x64/hardware_operation.h"
#include "jit/x64/selector.h"

namespace hunch::jit::x64 {

using asmjit::Imm;
using enum x86::Inst::Id;

namespace {

// For the operations that are one instruction on two vectors.
Forms binary_forms(Opcode opcode, bool is_unsigned) {
  using enum Opcode;
  switch (opcode) {
    case LaneAdd: return {kIdVpaddb, kIdVpaddw, kIdVpaddd, kIdVpaddq, kIdVaddps, kIdVaddpd};
    case LaneSub: return {kIdVpsubb, kIdVpsubw, kIdVpsubd, kIdVpsubq, kIdVsubps, kIdVsubpd};
    case LaneAddSaturating: return is_unsigned ? Forms{kIdVpaddusb, kIdVpaddusw} : Forms{kIdVpaddsb, kIdVpaddsw};
    case LaneSubSaturating: return is_unsigned ? Forms{kIdVpsubusb, kIdVpsubusw} : Forms{kIdVpsubsb, kIdVpsubsw};
    case LaneMul: return {kIdNone, kIdVpmullw, kIdVpmulld, kIdNone, kIdVmulps, kIdVmulpd};
    case LaneDiv: return {kIdNone, kIdNone, kIdNone, kIdNone, kIdVdivps, kIdVdivpd};
    case LaneMin:
      return is_unsigned ? Forms{kIdVpminub, kIdVpminuw, kIdVpminud} : Forms{kIdVpminsb, kIdVpminsw, kIdVpminsd};
    case LaneMax:
      return is_unsigned ? Forms{kIdVpmaxub, kIdVpmaxuw, kIdVpmaxud} : Forms{kIdVpmaxsb, kIdVpmaxsw, kIdVpmaxsd};
    case LaneAnd: return {kIdVpand, kIdVpand, kIdVpand, kIdVpand, kIdVandps, kIdVandps};
    case LaneOr: return {kIdVpor, kIdVpor, kIdVpor, kIdVpor, kIdVorps, kIdVorps};
    case LaneXor: return {kIdVpxor, kIdVpxor, kIdVpxor, kIdVpxor, kIdVxorps, kIdVxorps};
    case LaneAndNot: return {kIdVpandn, kIdVpandn, kIdVpandn, kIdVpandn, kIdVandnps, kIdVandnps};
    case LaneEqual: return {kIdVpcmpeqb, kIdVpcmpeqw, kIdVpcmpeqd, kIdVpcmpeqq};
    case LaneGreater: return {kIdVpcmpgtb, kIdVpcmpgtw, kIdVpcmpgtd, kIdVpcmpgtq};
    default: fatal(info_of(opcode).text);
  }
}

// Whether each index is in range or has its top bit set, which is how vpshufb asks for a zero.
bool is_ready_for_shuffle(const Instruction* indices) {
  VectorBytes bytes;
  return read_vector(indices, bytes) &&
         std::ranges::all_of(bytes, [](uint8_t index) { return index < 16 || index >= 128; });
}

bool is_lane_binary(Opcode opcode) {
  using enum Opcode;
  return (opcode >= LaneAdd && opcode <= LaneDiv) || (opcode >= LaneAnd && opcode <= LaneGreaterEqual);
}

bool commutes(Opcode opcode) {
  using enum Opcode;
  return opcode == LaneAdd || opcode == LaneAddSaturating || (opcode >= LaneMul && opcode <= LaneMax) ||
         (opcode >= LaneAnd && opcode <= LaneXor) || opcode == LaneEqual;
}

}  // namespace

// AVX reads its last source from memory, however that is aligned.
bool Selector::next_can_load_floats() const {
  using enum Opcode;
  const Instruction* user = current_->next;
  const bool is_last = user->operand_count == 2 && user->operand(1) == current_;
  if (user->is(Hardware)) return is_last && operation_of(user).shape == Shape::Binary;
  if (user->is(Add) || user->is(Sub) || user->is(Mul) || user->is(Div)) return is_last && has_avx_;
  if (user->is(LaneAndNot)) return !is_last;
  if (user->is(Splat)) return true;
  if (user->is(ShuffleBytes)) return is_last && is_ready_for_shuffle(current_);
  return is_lane_binary(user->opcode) && (is_last || (commutes(user->opcode) && !user->operand(1)->is_floating()));
}

void Selector::emit_lane_binary() {
  using enum Opcode;
  const size_t last = current_->is(LaneAndNot) || is_fused(0) ? 0 : 1;
  // vpand t, a, b; vptest t, t  =>  vptest a, b
  if (current_->is(LaneAnd) && current_->next->is(AnyBit) && feeds_next()) {
    as_.emit(kIdVptest, vector(1 - last), operand(last));
    has_tested_bits_ = true;
    return;
  }
  const auto emit = [&](InstId instruction, auto... mode) {
    as_.emit(instruction, vector_result(), vector(1 - last), operand(last), mode...);
  };
  if (!is_float(current_->scalar) || current_->opcode < LaneEqual)
    return emit(form_for(binary_forms(current_->opcode, current_->has(Flag::Unsigned)), current_->scalar));
  const x86::VCmpImm test = current_->is(LaneEqual)     ? x86::VCmpImm::kEQ_OQ
                            : current_->is(LaneGreater) ? x86::VCmpImm::kGT_OQ
                                                        : x86::VCmpImm::kGE_OQ;
  emit(current_->scalar == Scalar::F32 ? kIdVcmpps : kIdVcmppd, Imm(test));
}

x86::Mem Selector::vector_literal(const Instruction* vector) {
  VectorBytes bytes;
  read_vector(vector, bytes);
  return literal(std::bit_cast<LiteralBits>(bytes), size_of(vector->type));
}

void Selector::emit_splat() {
  const InstId broadcast =
      form_for({kIdVpbroadcastb, kIdVpbroadcastw, kIdVpbroadcastd, kIdVpbroadcastq, kIdVpbroadcastd, kIdVpbroadcastq},
               current_->scalar);
  const bool is_in_general = !is_float(current_->scalar);
  if (is_in_general) as_.vmovq(float_scratch, gp(0).r64());
  as_.emit(broadcast, vector_result(), is_in_general ? Operand(float_scratch) : operand(0));
}

void Selector::emit_lane_access() {
  const Scalar lane = current_->scalar;
  const int64_t index = current_->immediate;
  if (current_->is(Opcode::ExtractLane)) {
    if (!is_float(lane) && index == 0 && size_of(lane) >= 4) {
      as_.emit(lane == Scalar::I32 ? kIdVmovd : kIdVmovq, result(), xmm(0));
    } else if (!is_float(lane)) {
      as_.emit(form_for({kIdVpextrb, kIdVpextrw, kIdVpextrd, kIdVpextrq}, lane), result(), xmm(0), Imm(index));
    } else if (index == 0) {
      move_if_different(float_result(), xmm(0));
    } else {
      as_.vpermilps(float_result(), xmm(0), lane == Scalar::F32 ? index : 0b1110);
    }
  } else if (!is_float(lane)) {
    as_.emit(form_for({kIdVpinsrb, kIdVpinsrw, kIdVpinsrd, kIdVpinsrq}, lane), float_result(), xmm(0), gp(1),
             Imm(index));
  } else if (lane == Scalar::F32) {
    as_.vinsertps(float_result(), xmm(0), xmm(1), index << 4);
  } else {
    as_.emit(index == 0 ? kIdVmovsd : kIdVunpcklpd, float_result(), xmm(0), xmm(1));
  }
}

void Selector::emit_join_floats() {
  for (uint32_t i = 1; i < current_->operand_count; i++) {
    as_.vinsertps(i + 1 == current_->operand_count ? float_result() : float_scratch, i == 1 ? xmm(0) : float_scratch,
                  xmm(i), i << 4);
  }
}

void Selector::emit_lane_shift() {
  const Forms forms = current_->is(Opcode::LaneShiftLeft) ? Forms{kIdNone, kIdVpsllw, kIdVpslld, kIdVpsllq}
                      : current_->has(Flag::Unsigned)     ? Forms{kIdNone, kIdVpsrlw, kIdVpsrld, kIdVpsrlq}
                                                          : Forms{kIdNone, kIdVpsraw, kIdVpsrad};
  if (!is_encoded(1)) as_.vmovd(float_scratch, gp(1));
  as_.emit(form_for(forms, current_->scalar), vector_result(), vector(0),
           is_encoded(1) ? operand(1) : Operand(float_scratch));
}

void Selector::emit_widen_half() {
  const Forms forms = current_->has(Flag::Unsigned)
                          ? Forms{kIdVpmovzxbw, kIdVpmovzxwd, kIdVpmovzxdq}
                          : Forms{kIdVpmovsxbw, kIdVpmovsxwd, kIdVpmovsxdq, kIdNone, kIdVcvtps2pd};
  const bool is_upper = current_->immediate != 0;
  if (is_upper && current_->type == ValueType::V256) as_.vextracti128(float_scratch, xmm(0).ymm(), 1);
  if (is_upper && current_->type == ValueType::V128) as_.vpsrldq(float_scratch, xmm(0), 8);
  as_.emit(form_for(forms, current_->scalar), vector_result(), is_upper ? float_scratch : xmm(0));
}

// These instructions work within each half, so a wide result has its middle quarters exchanged.
void Selector::emit_narrow_pair() {
  const x86::Vec to = vector_result();
  if (current_->scalar == Scalar::I64) {
    as_.vshufps(to, vector(0), vector(1), 0b10'00'10'00);
  } else {
    as_.emit(current_->scalar == Scalar::I32 ? kIdVpackusdw : kIdVpackuswb, to, vector(0), vector(1));
  }
  if (to.isYmm()) as_.vpermq(to, to, 0b11'01'10'00);
}

void Selector::emit_sign_bits() {
  const x86::Vec from = vector(0);
  if (size_of(current_->scalar) != 2) {
    as_.emit(
        form_for({kIdVpmovmskb, kIdNone, kIdVmovmskps, kIdVmovmskpd, kIdVmovmskps, kIdVmovmskpd}, current_->scalar),
        result(), from);
    return;
  }
  if (from.isYmm()) {
    as_.vextracti128(float_scratch, from, 1);
  } else {
    as_.vpxor(float_scratch, float_scratch, float_scratch);
  }
  as_.vpacksswb(float_scratch, xmm(0), float_scratch);
  as_.vpmovmskb(result(), float_scratch);
}

void Selector::emit_multiply_add() {
  const bool is_single = current_->scalar == Scalar::F32;
  const x86::Vec to = vector_result();
  if (to == vector(0) || to == vector(1)) {
    as_.emit(is_single ? kIdVfmadd213ps : kIdVfmadd213pd, to, vector(to == vector(0) ? 1 : 0), vector(2));
    return;
  }
  if (to != vector(2)) as_.vmovaps(to, vector(2));
  as_.emit(is_single ? kIdVfmadd231ps : kIdVfmadd231pd, to, vector(0), vector(1));
}

void Selector::emit_vector_operation() {
  using enum Opcode;
  const Scalar lane = current_->scalar;
  const bool is_single = lane == Scalar::F32;
  const auto emit = [&](InstId instruction, auto... operands) { as_.emit(instruction, vector_result(), operands...); };
  switch (current_->opcode) {
    case Splat: return emit_splat();
    case VectorLiteral:
      if (!next_can_load(vector_literal(current_))) return emit(kIdVmovups, vector_literal(current_));
      fused_ = {current_, vector_literal(current_)};
      return;
    case ExtractLane:
    case InsertLane: return emit_lane_access();
    case JoinFloats: return emit_join_floats();
    case ExtractHalf:
      if (current_->immediate == 0) return move_if_different(float_result(), xmm(0));
      return emit(kIdVextracti128, vector(0), Imm(1));
    case JoinHalves: return emit(kIdVinserti128, xmm(0).ymm(), xmm(1), Imm(1));
    case LaneSqrt: return emit(is_single ? kIdVsqrtps : kIdVsqrtpd, vector(0));
    case LaneRound: return emit(is_single ? kIdVroundps : kIdVroundpd, vector(0), Imm(current_->immediate | 8));
    case LaneMultiplyAdd: return emit_multiply_add();
    case LaneShiftLeft:
    case LaneShiftRight: return emit_lane_shift();
    case LanesToFloats: return emit(kIdVcvtdq2ps, vector(0));
    case LanesToIntegers: return emit(kIdVcvttps2dq, vector(0));
    case WidenHalf: return emit_widen_half();
    case NarrowPair: return emit_narrow_pair();
    case ShuffleBytes:
      if (is_ready_for_shuffle(current_->operand(1))) return emit(kIdVpshufb, xmm(0), operand(1));
      as_.vpaddusb(float_scratch, xmm(1), literal(0x70707070'70707070, 16));
      return emit(kIdVpshufb, xmm(0), float_scratch);
    case SignBits: return emit_sign_bits();
    case AnyBit:
      if (!std::exchange(has_tested_bits_, false)) as_.vptest(vector(0), vector(0));
      return yield_flag(x86::CondCode::kNZ);
    default: return emit_lane_binary();
  }
}

}  // namespace hunch::jit::x64
