#include "base/check.h"
#include "jit/x64/selector.h"

namespace hunch::jit::x64 {

namespace Inst = x86::Inst;

namespace {

struct AvxForm {
  asmjit::InstId instruction;
  bool names_old_value;  // As its first source, which the SSE form implies.
};

AvxForm avx_form_of(asmjit::InstId instruction) {
#define HUNCH_PLAIN(Name, name)                          \
  case Inst::kId##Name: return { Inst::kIdV##name, false \
    }
#define HUNCH_MERGING(Name, name)                       \
  case Inst::kId##Name: return { Inst::kIdV##name, true \
    }
  // clang-format off
  switch (instruction) {
    HUNCH_PLAIN(Movaps, movaps);       HUNCH_PLAIN(Movups, movups);       HUNCH_PLAIN(Movss, movss);
    HUNCH_PLAIN(Movsd, movsd);         HUNCH_PLAIN(Movd, movd);           HUNCH_PLAIN(Movq, movq);
    HUNCH_PLAIN(Ucomiss, ucomiss);     HUNCH_PLAIN(Ucomisd, ucomisd);     HUNCH_PLAIN(Cvttss2si, cvttss2si);
    HUNCH_PLAIN(Cvttsd2si, cvttsd2si); HUNCH_MERGING(Cvtsi2ss, cvtsi2ss); HUNCH_MERGING(Cvtsi2sd, cvtsi2sd);
    HUNCH_MERGING(Cvtss2sd, cvtss2sd); HUNCH_MERGING(Cvtsd2ss, cvtsd2ss); HUNCH_MERGING(Addss, addss);
    HUNCH_MERGING(Addsd, addsd);       HUNCH_MERGING(Subss, subss);       HUNCH_MERGING(Subsd, subsd);
    HUNCH_MERGING(Mulss, mulss);       HUNCH_MERGING(Mulsd, mulsd);       HUNCH_MERGING(Divss, divss);
    HUNCH_MERGING(Divsd, divsd);       HUNCH_MERGING(Sqrtss, sqrtss);     HUNCH_MERGING(Sqrtsd, sqrtsd);
    HUNCH_MERGING(Roundss, roundss);   HUNCH_MERGING(Roundsd, roundsd);   HUNCH_MERGING(Minsd, minsd);
    HUNCH_MERGING(Maxsd, maxsd);       HUNCH_MERGING(Xorps, xorps);       HUNCH_MERGING(Andps, andps);
    default: return {instruction, false};
  }
    // clang-format on
#undef HUNCH_PLAIN
#undef HUNCH_MERGING
}

}  // namespace

void Selector::sse(InstId instruction, const Operand& to, const Operand& from, const Operand& mode) {
  const AvxForm form = has_avx_ ? avx_form_of(instruction) : AvxForm{instruction, false};
  if (form.names_old_value) {
    as_.emit(form.instruction, to, to, from, mode);
  } else {
    as_.emit(form.instruction, to, from, mode);
  }
}

void Selector::emit_float_binary(InstId for_single, InstId for_double, bool commutes) {
  const InstId instruction = current_->type == ValueType::F32 ? for_single : for_double;
  const x86::Xmm to = float_result();
  if (has_avx_) {
    as_.emit(avx_form_of(instruction).instruction, to, xmm(0), operand(1));
  } else if (is_encoded(1) || xmm(1) != to || xmm(0) == to) {
    move_if_different(to, xmm(0));
    sse(instruction, to, operand(1));
  } else if (commutes) {
    sse(instruction, to, xmm(0));
  } else {
    sse(Inst::kIdMovaps, float_scratch, xmm(1));
    sse(Inst::kIdMovaps, to, xmm(0));
    sse(instruction, to, float_scratch);
  }
}

void Selector::emit_int_to_float() {
  const bool is_single = current_->type == ValueType::F32;
  const InstId convert = is_single ? Inst::kIdCvtsi2ss : Inst::kIdCvtsi2sd;
  const x86::Xmm to = float_result();
  const bool is_unsigned = current_->has(Flag::Unsigned);
  sse(Inst::kIdXorps, to, to);
  if (!is_unsigned || gp(0).size() == 4) {
    sse(convert, to, is_unsigned ? gp(0).r64() : gp(0));
    return;
  }
  // Past 2^63: halve, keeping the low bit so that rounding comes out right, and double again.
  const Label done = as_.newLabel();
  as_.test(gp(0), gp(0));
  const CodeLabel unusual = defer([=, this] {
    const Label even = as_.newLabel();
    as_.mov(scratch, gp(0));
    as_.shr(scratch, 1);
    as_.jnc(even);
    as_.or_(scratch, 1);
    as_.bind(even);
    sse(convert, to, scratch);
    sse(is_single ? Inst::kIdAddss : Inst::kIdAddsd, to, to);
    as_.jmp(done);
  });
  assembler_.jump_if(x86::CondCode::kS, unusual);
  sse(convert, to, gp(0));
  as_.bind(done);
}

// The instruction answers with the least integer for whatever is out of range.
void Selector::emit_float_to_signed() {
  const bool is_single = current_->operand(0)->type == ValueType::F32;
  const Label done = as_.newLabel();
  sse(is_single ? Inst::kIdCvttss2si : Inst::kIdCvttsd2si, result(), xmm(0));
  as_.cmp(result(), 1);
  const CodeLabel unusual = defer([=, this] {
    sse(Inst::kIdXorps, float_scratch, float_scratch);
    as_.xor_(scratch.r32(), scratch.r32());
    sse(is_single ? Inst::kIdUcomiss : Inst::kIdUcomisd, xmm(0), float_scratch);
    as_.cmovp(result().r64(), scratch);
    as_.jbe(done);
    as_.not_(result());
    as_.jmp(done);
  });
  assembler_.jump_if(x86::CondCode::kO, unusual);
  as_.bind(done);
}

void Selector::emit_float_to_unsigned() {
  const auto number = [this](double value) { return literal(std::bit_cast<uint64_t>(value), 8); };
  sse(current_->operand(0)->type == ValueType::F32 ? Inst::kIdCvtss2sd : Inst::kIdMovaps, float_scratch, xmm(0));
  sse(Inst::kIdMaxsd, float_scratch, number(0));  // NaN too becomes zero.
  if (current_->type == ValueType::I32) {
    sse(Inst::kIdMinsd, float_scratch, number(UINT32_MAX));
    sse(Inst::kIdCvttsd2si, result().r64(), float_scratch);
    return;
  }
  const Label done = as_.newLabel();
  sse(Inst::kIdCvttsd2si, result(), float_scratch);
  as_.test(result(), result());
  const CodeLabel unusual = defer([=, this] {
    sse(Inst::kIdSubsd, float_scratch, number(0x1p63));
    sse(Inst::kIdCvttsd2si, scratch, float_scratch);
    as_.or_(result(), scratch);
    as_.sar(scratch, 63);
    as_.or_(result(), scratch);
    as_.jmp(done);
  });
  assembler_.jump_if(x86::CondCode::kS, unusual);
  as_.bind(done);
}

void Selector::emit_float_operation() {
  using enum Opcode;
  const bool is_single = current_->type == ValueType::F32;
  const uint64_t sign_bit = uint64_t{1} << (is_single ? 31 : 63);
  const x86::Xmm to = float_result();
  // Scalar instructions merge into their destination. Working in place keeps them from waiting for its old value.
  const auto in_place = [&](InstId instruction, const Operand& first, const Operand& second = {}) {
    move_if_different(to, xmm(0));
    sse(instruction, to, first, second);
  };
  switch (current_->opcode) {
    case Add: return emit_float_binary(Inst::kIdAddss, Inst::kIdAddsd, true);
    case Sub: return emit_float_binary(Inst::kIdSubss, Inst::kIdSubsd, false);
    case Mul: return emit_float_binary(Inst::kIdMulss, Inst::kIdMulsd, true);
    case Div: return emit_float_binary(Inst::kIdDivss, Inst::kIdDivsd, false);
    case Neg: return in_place(Inst::kIdXorps, literal(sign_bit, 16));
    case Abs: return in_place(Inst::kIdAndps, literal(sign_bit - 1, 16));
    case Sqrt: return in_place(is_single ? Inst::kIdSqrtss : Inst::kIdSqrtsd, to);
    case Round:
      return in_place(is_single ? Inst::kIdRoundss : Inst::kIdRoundsd, to, asmjit::Imm(current_->immediate | 8));
    case ResizeFloat: return in_place(is_single ? Inst::kIdCvtsd2ss : Inst::kIdCvtss2sd, to);
    case IntToFloat: return emit_int_to_float();
    case Bitcast: sse(is_single ? Inst::kIdMovd : Inst::kIdMovq, to, gp(0)); return;
    default: fatal(info_of(current_->opcode).text);
  }
}

}  // namespace hunch::jit::x64
