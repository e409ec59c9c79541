#include "jit/x64/hardware_operation.h"
#include "jit/x64/selector.h"

namespace hunch::jit::x64 {

using enum x86::Inst::Id;

asmjit::Operand Selector::any_result() const {
  return uses_float_register(current_->type) ? Operand(vector_result()) : Operand(result());
}

// A byte that is known only now picks one of 256 copies of the instruction.
void Selector::emit_for_each_immediate(InstId instruction, std::span<Operand> operands) {
  constexpr uint32_t copy_size = 16;
  const x86::Gp choice = gp(current_->operand_count - 1).r64();
  const Label table = as_.newLabel();
  const Label done = as_.newLabel();
  as_.lea(scratch, x86::ptr(table));
  for (uint32_t added = 0; added < copy_size; added += 8) as_.lea(scratch, x86::ptr(scratch, choice, 3));
  as_.jmp(scratch);
  as_.align(asmjit::AlignMode::kData, copy_size);
  as_.bind(table);
  for (uint32_t value = 0; value <= UINT8_MAX; value++) {
    as_.align(asmjit::AlignMode::kData, copy_size);
    operands.back() = asmjit::Imm(value);
    as_.emitOpArray(instruction, operands.data(), operands.size());
    as_.jmp(done);
  }
  as_.bind(done);
}

void Selector::emit_in_place(InstId instruction, uint32_t source_size) {
  if (!uses_float_register(current_->type)) {
    const bool needs_scratch = result().id() == gp(1).id() && result().id() != gp(0).id();
    const x86::Gp work = needs_scratch ? sized(scratch, current_->type == ValueType::I32 ? 4 : 8) : result();
    move_if_different(work, gp(0));
    as_.emit(instruction, source_size == 8 ? work.r64() : work, sized(gp(1), source_size));
    return move_if_different(result(), work);
  }
  const x86::Vec to = vector_result();
  const bool needs_scratch = to != vector(0) && (to == vector(1) || to == vector(2));
  const x86::Vec work = needs_scratch ? vector(machine().spare, to.size()) : to;
  if (work != vector(0)) as_.vmovaps(work, vector(0));
  as_.emit(instruction, work, vector(1), vector(2));
  if (needs_scratch) as_.vmovaps(to, work);
}

// The instruction clears its mask as it goes.
void Selector::emit_gather(InstId instruction, uint32_t shift) {
  const x86::Vec mask = vector(machine().spare, size_of(current_->type));
  as_.vmovaps(mask, vector(2));
  as_.vmovaps(vector_result(), vector(3));
  as_.emit(instruction, vector_result(), x86::ptr(gp(0), vector(1), shift), mask);
}

// test; setcc r; test r, r; jnz  =>  test; jcc
void Selector::yield_flag(x86::CondCode code) {
  if (feeds_test_for_zero()) {
    flag_for_branch_ = code;
    return;
  }
  as_.set(code, result().r8());
  as_.movzx(result(), result().r8());
}

void Selector::emit_hardware() {
  const auto [instruction, shape, detail] = operation_of(current_);
  switch (shape) {
    case Shape::InPlace: return emit_in_place(instruction, detail);
    case Shape::Gather: return emit_gather(instruction, detail);
    case Shape::Test:
      as_.emit(instruction, vector(0), vector(1));
      return yield_flag(static_cast<x86::CondCode>(detail));
    case Shape::StoreAtRdi:
      as_.mov(x86::rdi, gp(0));
      as_.emit(instruction, vector(1), vector(2), x86::ptr(x86::rdi));
      return;
    case Shape::Divide:
      as_.mov(sized(x86::rdx, result().size()), gp(1));
      as_.mov(sized(x86::rax, result().size()), gp(0));
      as_.emit(instruction, gp(2));
      as_.mov(result(), sized(x86::rax, result().size()));
      return;
    default: break;
  }
  std::array<Operand, 5> operands;
  size_t count = 0;
  const bool has_address = shape == Shape::Load || shape == Shape::Store;
  if (current_->type != ValueType::Void) operands[count++] = any_result();
  if (shape == Shape::Store) operands[count++] = x86::ptr(gp(0));
  for (size_t i = has_address ? 1 : 0; i < current_->operand_count; i++) operands[count++] = operand(i);
  if (shape == Shape::Load) operands[count++] = x86::ptr(gp(0));
  if (instruction == kIdVmovaps && operands[0] == operands[1]) return;
  if (shape == Shape::Immediate && !operands[count - 1].isImm())
    return emit_for_each_immediate(instruction, std::span(operands).first(count));
  as_.emitOpArray(instruction, operands.data(), count);
}

}  // namespace hunch::jit::x64
