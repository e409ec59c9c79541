#include <algorithm>

#include "base/check.h"
#include "jit/arm64/hardware_builder.h"
#include "jit/arm64/selector.h"
#include "jit/ir/vector_builder.h"

namespace hunch::jit::arm64 {

using a64::Inst;
using asmjit::Imm;

namespace {

constexpr Register scratch_vector = first_float_register + 31;

a64::Vec lanes_of(Register number, uint32_t lane_size) {
  const a64::VecV whole = a64::v(number - first_float_register);
  return lane_size == 1 ? whole.b16() : lane_size == 2 ? whole.h8() : lane_size == 4 ? whole.s4() : whole.d2();
}

a64::Vec lane_of(Register number, uint32_t lane_size, uint32_t index) {
  const a64::VecV whole = a64::v(number - first_float_register);
  return lane_size == 1   ? whole.b(index)
         : lane_size == 2 ? whole.h(index)
         : lane_size == 4 ? whole.s(index)
                          : whole.d(index);
}

// For the operations that are one instruction on two vectors.
asmjit::InstId binary_instruction(const Instruction* operation) {
  using enum Opcode;
  const bool has_floats = is_float(operation->scalar);
  const bool is_unsigned = operation->has(Flag::Unsigned);
  switch (operation->opcode) {
    case LaneAdd: return has_floats ? Inst::kIdFadd_v : Inst::kIdAdd_v;
    case LaneSub: return has_floats ? Inst::kIdFsub_v : Inst::kIdSub_v;
    case LaneAddSaturating: return is_unsigned ? Inst::kIdUqadd_v : Inst::kIdSqadd_v;
    case LaneSubSaturating: return is_unsigned ? Inst::kIdUqsub_v : Inst::kIdSqsub_v;
    case LaneMul: return has_floats ? Inst::kIdFmul_v : Inst::kIdMul_v;
    case LaneDiv: return Inst::kIdFdiv_v;
    case LaneMin: return is_unsigned ? Inst::kIdUmin_v : Inst::kIdSmin_v;
    case LaneMax: return is_unsigned ? Inst::kIdUmax_v : Inst::kIdSmax_v;
    case LaneAnd: return Inst::kIdAnd_v;
    case LaneOr: return Inst::kIdOrr_v;
    case LaneXor: return Inst::kIdEor_v;
    case LaneAndNot: return Inst::kIdBic_v;
    case LaneEqual: return has_floats ? Inst::kIdFcmeq_v : Inst::kIdCmeq_v;
    case LaneGreater: return has_floats ? Inst::kIdFcmgt_v : Inst::kIdCmgt_v;
    case LaneGreaterEqual: return Inst::kIdFcmge_v;
    default: fatal(info_of(operation->opcode).text);
  }
}

}  // namespace

void Selector::load_vector(Register to, uint64_t lower, uint64_t upper) {
  constexpr uint64_t each_byte = UINT64_MAX / UINT8_MAX;
  if (upper == lower && lower == lower % 256 * each_byte) {
    const auto byte = static_cast<uint32_t>(lower % 256);
    const uint32_t word = encoding_of(Mnemonic::movi).word | byte / 32 << 16 | byte % 32 << 5;
    return assembler_.emit_word(word | field_of(to), Mnemonic::movi);
  }
  if (!assembler_.is_long()) {
    const std::array words = {lower, upper};
    auto literal = std::ranges::find(literals_, words, &Literal::words);
    if (literal == literals_.end()) literal = literals_.insert(literal, {as_.newLabel(), words});
    as_.ldr(vector(to, ValueType::V128), a64::ptr(literal->label));
    return;
  }
  if (lower != 0) assembler_.load_constant(second_scratch, static_cast<int64_t>(lower));
  as_.dup(lanes_of(to, 8), lower != 0 ? second_scratch : a64::xzr);
  if (upper == lower) return;
  assembler_.load_constant(second_scratch, static_cast<int64_t>(upper));
  as_.ins(lane_of(to, 8, 1), second_scratch);
}

void Selector::emit_data() {
  for (const Literal& literal : literals_) {
    as_.align(asmjit::AlignMode::kData, sizeof literal.words);
    as_.bind(literal.label);
    as_.embed(literal.words.data(), sizeof literal.words);
  }
}

void Selector::move_vector(Register to, Register from) {
  if (to != from) as_.orr(lanes_of(to, 1), lanes_of(from, 1), lanes_of(from, 1));
}

// Instructions that change a vector in place work in the scratch one, if the result has another operand's register.
Register Selector::begin_in_place(size_t index) {
  const Register source = assignment().operands[index];
  const Register result = assignment().result;
  const bool is_taken = std::count(assignment().operands, assignment().operands + current_->operand_count, result) != 0;
  const Register work = is_taken && source != result ? scratch_vector : result;
  move_vector(work, source);
  return work;
}

void Selector::emit_lane_insertion() {
  const uint32_t size = size_of(current_->scalar);
  const Register work = begin_in_place(0);
  for (uint32_t i = 1; i < current_->operand_count; i++) {
    const a64::Vec lane = lane_of(work, size, current_->is(Opcode::JoinFloats) ? i : current_->immediate);
    as_.emit(Inst::kIdIns_v, lane,
             is_float(current_->scalar) ? Operand(lane_of(assignment().operands[i], size, 0)) : gp(i));
  }
  move_vector(assignment().result, work);
}

void Selector::emit_lane_shift() {
  const uint32_t size = size_of(current_->scalar);
  const bool is_left = current_->is(Opcode::LaneShiftLeft);
  const bool is_unsigned = current_->has(Flag::Unsigned);
  const a64::Vec to = lanes_of(assignment().result, size);
  const a64::Vec from = lanes_of(assignment().operands[0], size);
  if (is_encoded(1)) {
    const int64_t count = current_->operand(1)->immediate;
    as_.emit(is_left || count == 0 ? Inst::kIdShl_v
             : is_unsigned         ? Inst::kIdUshr_v
                                   : Inst::kIdSshr_v,
             to, from, Imm(count));
    return;
  }
  // Only a lane's lowest byte counts, and a negative count shifts to the right.
  if (!is_left) as_.neg(scratch.w(), gp(1));
  as_.dup(lanes_of(scratch_vector, 1), is_left ? gp(1) : scratch.w());
  as_.emit(is_unsigned ? Inst::kIdUshl_v : Inst::kIdSshl_v, to, from, lanes_of(scratch_vector, size));
}

void Selector::emit_widen_half() {
  const Mnemonic mnemonic = is_float(current_->scalar)      ? Mnemonic::fcvtl
                            : current_->has(Flag::Unsigned) ? Mnemonic::ushll
                                                            : Mnemonic::sshll;
  const uint32_t word = word_of({mnemonic, size_of(current_->scalar), current_->immediate != 0});
  assembler_.emit_word(word | field_of(assignment().result) | field_of(assignment().operands[0]) << 5, mnemonic);
}

// Brings each sign to the bottom of its lane, and then folds neighbouring lanes together until two are left.
void Selector::emit_sign_bits() {
  uint32_t size = size_of(current_->scalar);
  as_.ushr(lanes_of(scratch_vector, size), lanes_of(assignment().operands[0], size), 8 * size - 1);
  uint32_t gathered = 1;
  for (; size < 8; size *= 2, gathered *= 2) {
    as_.usra(lanes_of(scratch_vector, 2 * size), lanes_of(scratch_vector, 2 * size), 8 * size - gathered);
  }
  as_.umov(result(), lane_of(scratch_vector, 1, 0));
  as_.umov(scratch.w(), lane_of(scratch_vector, 1, 8));
  as_.add(result(), result(), scratch.w(), a64::lsl(gathered));
}

void Selector::emit_vector_operation() {
  using enum Opcode;
  const bool is_bitwise = current_->opcode >= LaneAnd && current_->opcode <= LaneAndNot;
  const uint32_t size = is_bitwise ? 1 : size_of(current_->scalar);
  const bool has_floats = is_float(current_->scalar);
  const Register to = assignment().result;
  const Register* from = assignment().operands;
  const auto emit = [&](InstId instruction, auto... operands) {
    as_.emit(instruction, lanes_of(to, size), operands...);
  };
  const auto lanes = [&](size_t index) { return lanes_of(from[index], size); };
  switch (current_->opcode) {
    case Splat: return emit(Inst::kIdDup_v, has_floats ? Operand(lane_of(from[0], size, 0)) : gp(0));
    case VectorLiteral: {
      const auto words = std::bit_cast<std::array<uint64_t, 4>>(*static_cast<const VectorBytes*>(current_->payload));
      return load_vector(to, words[0], words[1]);
    }
    case ExtractLane:
      if (has_floats && current_->immediate == 0) return move_vector(to, from[0]);
      if (has_floats) return emit(Inst::kIdDup_v, lane_of(from[0], size, current_->immediate));
      as_.umov(result(), lane_of(from[0], size, current_->immediate));
      return;
    case InsertLane:
    case JoinFloats: return emit_lane_insertion();
    case LaneSqrt: return emit(Inst::kIdFsqrt_v, lanes(0));
    case LaneRound: return emit(rounding_instruction(), lanes(0));
    case LaneMultiplyAdd: {
      const Register work = begin_in_place(2);
      as_.fmla(lanes_of(work, size), lanes(0), lanes(1));
      return move_vector(to, work);
    }
    case LaneShiftLeft:
    case LaneShiftRight: return emit_lane_shift();
    case LanesToFloats: return emit(Inst::kIdScvtf_v, lanes(0));
    case LanesToIntegers: return emit(Inst::kIdFcvtzs_v, lanes(0));
    case WidenHalf: return emit_widen_half();
    case NarrowPair: as_.uzp1(lanes_of(to, size / 2), lanes_of(from[0], size / 2), lanes_of(from[1], size / 2)); return;
    case ShuffleBytes: return emit(Inst::kIdTbl_v, lanes(0), lanes(1));
    case SignBits: return emit_sign_bits();
    case AnyBit:
      as_.umaxp(lanes_of(scratch_vector, 4), lanes_of(from[0], 4), lanes_of(from[0], 4));
      as_.umov(scratch, lane_of(scratch_vector, 8, 0));
      as_.cmp(scratch, 0);
      as_.cset(result(), CondCode::kNE);
      return;
    default: return emit(binary_instruction(current_), lanes(0), lanes(1));
  }
}

}  // namespace hunch::jit::arm64
