#include "jit/arm64/hardware_builder.h"

namespace hunch::jit::arm64 {
namespace {

uint32_t size_bits(Sizing sizing, uint32_t lane_size) {
  switch (sizing) {
    case Sizing::Lanes: return std::countr_zero(lane_size) << 22;
    case Sizing::Floats: return lane_size / 8 << 22;
    case Sizing::Shift: return 8 * lane_size << 16;
    case Sizing::Element: return lane_size << 16;
    default: return 0;
  }
}

}  // namespace

uint32_t word_of(const Form& form) {
  const Encoding& encoding = encoding_of(form.mnemonic);
  return encoding.word | size_bits(encoding.sizing, form.lane_size) | (form.is_wide ? 1 << 30 : 0) | form.more_bits;
}

Instruction* compute(Builder& builder, ValueType type, const Form& form, Vectors operands, const Choice& choice) {
  // The instruction may be hoisted above the check of its choice.
  if (choice.value) operands.push_back(builder.binary(Opcode::And, choice.value, builder.graph.i32(choice.count - 1)));
  Instruction* instruction =
      builder.graph.make(type == ValueType::Void ? Opcode::HardwareWrite : Opcode::Hardware, type, operands);
  instruction->immediate = std::bit_cast<int64_t>(HardwareOperation{
      word_of(form), form.mnemonic, static_cast<uint8_t>(choice.position), static_cast<uint8_t>(choice.count)});
  return builder.add(instruction);
}

}  // namespace hunch::jit::arm64
