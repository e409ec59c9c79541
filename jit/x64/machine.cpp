#include <cstring>

#include "base/bits.h"
#include "base/os_processor.h"
#include "jit/codegen/relocation.h"
#include "jit/x64/hardware_operation.h"
#include "jit/x64/registers.h"

namespace hunch::jit {

using namespace x64::number;

bool x64::has_bit_manipulation() { return __builtin_cpu_supports("bmi2"); }

uint32_t processor_features() {
  const auto bit = [](bool is_present, int number) { return is_present ? 1U << number : 0; };
  return bit(os::widest_vector_in_bytes() != 0, 0) | bit(x64::has_bit_manipulation(), 1) |
         bit(__builtin_cpu_supports("aes"), 2) | bit(__builtin_cpu_supports("pclmul"), 3) |
         bit(__builtin_cpu_supports("vpclmulqdq"), 4);
}

void relocate(uint8_t* place, bool is_wide, int64_t value) {
  const auto narrow = static_cast<int32_t>(value);
  if (is_wide) {
    std::memcpy(place, &value, sizeof value);
  } else {
    std::memcpy(place, &narrow, sizeof narrow);
  }
}

const Machine& machine() {
  static constexpr Register general_arguments[] = {rdi, rsi, rdx, rcx, r8, r9};
  static constexpr Register general_results[] = {rax, rdx, rcx, rsi};
  static constexpr Register floats[] = {xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7)};
  static constexpr Register c_results[] = {rax, rdx, xmm(0), xmm(1)};
  static constexpr RegisterSet reserved = set_of(rsp) | set_of(rbp) | set_of(r11) | set_of(r15) | set_of(xmm(15));
  static constexpr Machine x64 = {
      .allocatable = 0xFFFF'0000FFFF & ~reserved,
      .callee_saved = set_of(rbx) | set_of(r12) | set_of(r13) | set_of(r14),
      .arguments = {general_arguments, floats},
      .results = {general_results, floats},
      .result_pointer = no_register,
      .call_target = rax,
      .temporary = r10,
      .c_results = c_results,
      .stack_pointer = rsp,
      .frame_pointer = rbp,
      .thread = r15,
      .scratch = r11,
      .spare = xmm(15),
      .saved_registers = {x64::saved_return_address_index, x64::saved_return_address_index + 1},
      .reach_of_jump_in_bytes = INT32_MAX,
  };
  return x64;
}

Demands demands_of_selected(const Instruction* instruction) {
  switch (instruction->opcode) {
    case Opcode::Div:
    case Opcode::Rem:
    case Opcode::MulHigh: return {is_float(instruction->type) ? 0 : set_of(rax) | set_of(rdx)};
    case Opcode::CheckedMul: return {instruction->has(Flag::Unsigned) ? set_of(rax) | set_of(rdx) : 0};
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
    case Opcode::RotateLeft: {
      const bool takes_any_register = x64::has_bit_manipulation() && !instruction->is(Opcode::RotateLeft);
      return {takes_any_register || instruction->operand(1)->is_constant() ? 0 : set_of(rcx)};
    }
    case Opcode::CompareExchange: return {set_of(rax), true};
    case Opcode::Switch: return {set_of(r10)};
    case Opcode::Exchange:
    case Opcode::AtomicAdd: return {0, true};
    case Opcode::HardwareRead:
    case Opcode::HardwareWrite: {
      const x64::Shape shape = x64::operation_of(instruction).shape;
      if (shape == x64::Shape::Divide) return {set_of(rax) | set_of(rdx)};
      return {shape == x64::Shape::StoreAtRdi ? set_of(rdi) : 0, shape == x64::Shape::Gather};
    }
    default: return {};
  }
}

bool can_encode_operand(const Instruction* instruction, size_t index) {
  const Instruction* operand = instruction->operand(index);
  // A variable of tier 0, which is by far the commonest case.
  if (!operand->is_constant() && (instruction->is(Opcode::Load) || instruction->is(Opcode::Store))) return index == 0;
  const bool is_immediate =
      operand->is_constant() && !uses_float_register(operand->type) && fits_int32(operand->immediate);
  const bool is_literal = operand->is_constant() && uses_float_register(operand->type);
  const bool is_base = !operand->is_constant() || (is_immediate && operand->immediate > 0 && !instruction->index() &&
                                                   fits_int32(operand->immediate + instruction->immediate));
  switch (instruction->opcode) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
    case Opcode::RotateLeft:
    case Opcode::CheckedAdd:
    case Opcode::CheckedSub: return index == 1 && (is_immediate || is_literal);
    case Opcode::Div:
    case Opcode::LaneAdd:
    case Opcode::LaneSub:
    case Opcode::LaneAddSaturating:
    case Opcode::LaneSubSaturating:
    case Opcode::LaneMul:
    case Opcode::LaneDiv:
    case Opcode::LaneMin:
    case Opcode::LaneMax:
    case Opcode::LaneAnd:
    case Opcode::LaneOr:
    case Opcode::LaneXor:
    case Opcode::LaneEqual:
    case Opcode::LaneGreater: return index == 1 && is_literal;
    case Opcode::Hardware: {
      const x64::Shape shape = x64::operation_of(instruction).shape;
      return index + 1 == instruction->operand_count &&
             (shape == x64::Shape::Immediate || (shape == x64::Shape::Binary && is_literal));
    }
    case Opcode::LaneShiftLeft:
    case Opcode::LaneShiftRight:
    case Opcode::Compare:
    case Opcode::Select:
    case Opcode::Branch:
    case Opcode::ThrowIf: return index == 1 && is_immediate;
    case Opcode::BoundsCheck: return is_immediate && (index == 1 || !instruction->operand(1)->is_constant());
    case Opcode::Address:
    case Opcode::Load: return index == 0 && is_base;
    case Opcode::Store:
      return index == 0
                 ? is_base
                 : index == 1 && operand->is_constant() && !is_vector(operand->type) && fits_int32(operand->immediate);
    case Opcode::Copy:
    case Opcode::Clear: return !operand->is_constant();
    case Opcode::CallRuntime:
    case Opcode::KeepAlive: return true;
    default: return false;
  }
}

}  // namespace hunch::jit
