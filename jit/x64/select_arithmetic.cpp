#include "base/check.h"
#include "jit/ir/fold.h"
#include "jit/x64/selector.h"

namespace hunch::jit::x64 {

namespace Inst = x86::Inst;

// x64 overwrites its left operand, and the result may have been given the right one's register.
void Selector::emit_binary(InstId instruction, bool commutes) {
  const x86::Gp to = result();
  if (is_encoded(1) || gp(1).id() != to.id() || gp(0).id() == to.id()) {
    move_if_different(to, gp(0));
    as_.emit(instruction, to, operand(1));
  } else if (commutes) {
    as_.emit(instruction, to, gp(0));
  } else {
    const x86::Gp work = sized(scratch, to.size());
    as_.mov(work, gp(0));
    as_.emit(instruction, work, gp(1));
    as_.mov(to, work);
  }
}

void Selector::emit_add() {
  const uint32_t to = result().id();
  if (to == gp(0).id() || (!is_encoded(1) && to == gp(1).id())) return emit_binary(Inst::kIdAdd, true);
  as_.lea(result(), is_encoded(1) ? x86::ptr(gp(0).r64(), static_cast<int32_t>(current_->operand(1)->immediate))
                                  : x86::ptr(gp(0).r64(), gp(1).r64()));
}

void Selector::emit_multiply() {
  if (!is_encoded(1)) return emit_binary(Inst::kIdImul, true);
  const int64_t factor = current_->operand(1)->immediate;
  if (factor == 3 || factor == 5 || factor == 9) {
    as_.lea(result(), x86::ptr(gp(0).r64(), gp(0).r64(), std::countr_zero(static_cast<uint64_t>(factor - 1))));
  } else if (const bool subtracts = std::has_single_bit(static_cast<uint64_t>(factor + 1));
             factor > 5 && !favors_size && (subtracts || std::has_single_bit(static_cast<uint64_t>(factor - 1)))) {
    // x * 31 => (x << 5) - x, which is a cycle sooner. Hashes wait on that.
    const x86::Gp original = result().id() == gp(0).id() ? sized(scratch, result().size()) : gp(0);
    move_if_different(original, gp(0));
    move_if_different(result(), gp(0));
    as_.emit(Inst::kIdShl, result(),
             asmjit::Imm(std::countr_zero(static_cast<uint64_t>(factor + (subtracts ? 1 : -1)))));
    as_.emit(subtracts ? Inst::kIdSub : Inst::kIdAdd, result(), original);
  } else {
    as_.imul(result(), gp(0), factor);
  }
}

// A multiplication or a division that works on rdx:rax.
void Selector::emit_wide(InstId instruction, const x86::Gp& answer) {
  const uint32_t size = result().size();
  as_.mov(sized(x86::rax, size), gp(0));
  if (instruction == Inst::kIdDiv) as_.xor_(x86::edx, x86::edx);
  if (instruction == Inst::kIdIdiv) as_.emit(size == 4 ? Inst::kIdCdq : Inst::kIdCqo);
  as_.emit(instruction, gp(1));
  as_.mov(result(), sized(answer, size));
}

void Selector::emit_checked() {
  const bool is_unsigned = current_->has(Flag::Unsigned);
  if (!current_->is(Opcode::CheckedMul)) {
    const bool adds = current_->is(Opcode::CheckedAdd);
    emit_binary(adds ? Inst::kIdAdd : Inst::kIdSub, adds);
  } else if (is_unsigned) {
    emit_wide(Inst::kIdMul, x86::rax);
  } else {
    emit_binary(Inst::kIdImul, true);
  }
  assembler_.jump_if(is_unsigned ? x86::CondCode::kC : x86::CondCode::kO, defer_throw());
}

void Selector::emit_shift() {
  const bool rotates = current_->is(Opcode::RotateLeft);
  const bool is_left = current_->is(Opcode::ShiftLeft);
  const bool is_unsigned = current_->has(Flag::Unsigned);
  const InstId instruction = rotates       ? Inst::kIdRol
                             : is_left     ? Inst::kIdShl
                             : is_unsigned ? Inst::kIdShr
                                           : Inst::kIdSar;
  const x86::Gp to = result();
  if (is_encoded(1) && rotates && has_bit_manipulation()) {
    as_.rorx(to, gp(0), -current_->operand(1)->immediate & (8 * to.size() - 1));
  } else if (is_encoded(1)) {
    move_if_different(to, gp(0));
    as_.emit(instruction, to, asmjit::Imm(current_->operand(1)->immediate & (8 * to.size() - 1)));
  } else if (has_bit_manipulation() && !rotates) {
    as_.emit(is_left ? Inst::kIdShlx : is_unsigned ? Inst::kIdShrx : Inst::kIdSarx, to, gp(0), sized(gp(1), to.size()));
  } else {
    as_.mov(x86::ecx, gp(1));
    move_if_different(to, gp(0));
    as_.emit(instruction, to, x86::cl);
  }
}

void Selector::emit_bit_count() {
  const x86::Gp from = gp(0);
  const x86::Gp to = sized(result(), from.size());
  const bool leads = current_->is(Opcode::LeadingZeros);
  if (current_->is(Opcode::PopCount)) {
    as_.popcnt(to, from);
  } else if (has_bit_manipulation()) {
    as_.emit(leads ? Inst::kIdLzcnt : Inst::kIdTzcnt, to, from);
  } else {
    const uint32_t bits = 8 * from.size();
    as_.mov(scratch.r32(), leads ? 2 * bits - 1 : bits);
    as_.emit(leads ? Inst::kIdBsr : Inst::kIdBsf, to, from);
    as_.cmovz(result(), scratch.r32());
    if (leads) as_.xor_(result(), bits - 1);
  }
}

void Selector::emit_compare() {
  const Condition condition = current_->condition;
  as_.xor_(scratch.r32(), scratch.r32());
  as_.set(compare(condition), scratch.r8());
  if (is_float(current_->operand(0)->type) && condition <= Condition::NotEqual) {
    as_.mov(result(), condition == Condition::Equal ? 0 : 1);
    as_.cmovnp(result(), scratch.r32());
  } else {
    as_.mov(result(), scratch.r32());
  }
}

void Selector::emit_select() {
  const x86::CondCode code = compare(current_->condition);
  const x86::Gp to = result().r64();
  if (to.id() == gp(2).id()) {
    as_.cmov(x86::negateCond(code), to, gp(3).r64());
  } else {
    move_if_different(to, gp(3));
    as_.cmov(code, to, gp(2).r64());
  }
}

// `from` has the scalar's size.
void Selector::extend(const x86::Gp& to, const Operand& from, Scalar scalar) {
  const bool is_signed = scalar == Scalar::I8 || scalar == Scalar::I16;
  as_.emit(size_of(scalar) >= 4 ? Inst::kIdMov : is_signed ? Inst::kIdMovsx : Inst::kIdMovzx, to, from);
}

void Selector::emit_integer_operation() {
  using enum Opcode;
  const bool is_unsigned = current_->has(Flag::Unsigned);
  const auto in_place = [&](InstId instruction) {
    move_if_different(result(), gp(0));
    as_.emit(instruction, result());
  };
  switch (current_->opcode) {
    case Add: return emit_add();
    case Sub: return emit_binary(Inst::kIdSub, false);
    case Mul: return emit_multiply();
    case And:
      if (!feeds_test_for_zero()) return emit_binary(Inst::kIdAnd, true);
      if (is_fused(1)) {
        as_.emit(Inst::kIdTest, operand(1), gp(0));
      } else {
        as_.emit(Inst::kIdTest, gp(0), operand(1));
      }
      flag_for_branch_ = x86::CondCode::kNE;
      return;
    case Or: return emit_binary(Inst::kIdOr, true);
    case Xor: return emit_binary(Inst::kIdXor, true);
    case MulHigh: return emit_wide(is_unsigned ? Inst::kIdMul : Inst::kIdImul, x86::rdx);
    case Div: return emit_wide(is_unsigned ? Inst::kIdDiv : Inst::kIdIdiv, x86::rax);
    case Rem: return emit_wide(is_unsigned ? Inst::kIdDiv : Inst::kIdIdiv, x86::rdx);
    case CheckedAdd:
    case CheckedSub:
    case CheckedMul: return emit_checked();
    case ShiftLeft:
    case ShiftRight:
    case RotateLeft: return emit_shift();
    case Neg: return in_place(Inst::kIdNeg);
    case Not: return in_place(Inst::kIdNot);
    case ByteSwap: return in_place(Inst::kIdBswap);
    case LeadingZeros:
    case TrailingZeros:
    case PopCount: return emit_bit_count();
    case Narrow: return extend(result(), sized(gp(0), size_of(current_->scalar)), current_->scalar);
    case Widen:
      if (is_unsigned) return move_if_different(result().r32(), gp(0));
      as_.movsxd(result(), gp(0));
      return;
    case Truncate:
      if (Range{0, UINT32_MAX}.contains(range_of(current_->operand(0)))) return move_if_different(result(), gp(0));
      as_.mov(result(), gp(0).r32());
      return;
    case Retype: return move_if_different(result(), gp(0));
    case Bitcast: return sse(result().size() == 4 ? Inst::kIdMovd : Inst::kIdMovq, result(), xmm(0));
    default: fatal(info_of(current_->opcode).text);
  }
}

}  // namespace hunch::jit::x64
