#include "jit/arm64/hardware_operation.h"
#include "jit/arm64/selector.h"

namespace hunch::jit::arm64 {

// A choice that is known only now picks one of several copies of the instruction.
void Selector::emit_for_each_choice(const HardwareOperation& operation) {
  const Label table = as_.newLabel();
  const Label done = as_.newLabel();
  as_.adr(scratch, table);
  as_.add(scratch, scratch, gp(current_->operand_count - 1).x(), a64::lsl(3));
  as_.br(scratch);
  as_.bind(table);
  for (uint32_t choice = 0; choice < operation.choice_count; choice++) {
    assembler_.emit_word(operation.word | choice << operation.choice_position, operation.mnemonic);
    as_.b(done);
  }
  as_.bind(done);
}

void Selector::emit_hardware() {
  constexpr int source_positions[] = {5, 16, 10};
  HardwareOperation operation = operation_of(current_);
  if (operation.mnemonic == Mnemonic::none) {
    if (!uses_float_register(current_->type)) return move_if_different(result(), gp(0));
    return move_vector(assignment().result, assignment().operands[0]);
  }
  const bool has_choice = operation.choice_count != 0;
  const uint32_t register_count = current_->operand_count - (has_choice ? 1 : 0);
  const uint32_t source_count = encoding_of(operation.mnemonic).source_count;
  const bool is_in_place = register_count > source_count;
  const Register destination = is_in_place ? begin_in_place(0) : assignment().result;
  if (current_->type != ValueType::Void) operation.word |= field_of(destination);
  for (uint32_t i = 0; i < source_count; i++)
    operation.word |= field_of(assignment().operands[register_count - source_count + i]) << source_positions[i];

  if (has_choice && !is_encoded(register_count)) {
    emit_for_each_choice(operation);
  } else {
    const int64_t choice = has_choice ? current_->last_operand()->immediate : 0;
    assembler_.emit_word(operation.word | choice << operation.choice_position, operation.mnemonic);
  }
  if (is_in_place) move_vector(assignment().result, destination);
}

}  // namespace hunch::jit::arm64
