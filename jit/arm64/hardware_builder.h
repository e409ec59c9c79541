#pragma once

#include "jit/arm64/hardware_operation.h"
#include "jit/ir/builder.h"

namespace hunch::jit::arm64 {

// What turns an instruction on vectors into the same one on their first lanes, and one on 32 bits into one on 64.
constexpr uint32_t scalar_form_bits = 0x50000000;
constexpr uint32_t long_form_bit = 1U << 31;

// One form of an instruction.
struct Form {
  Mnemonic mnemonic;
  uint32_t lane_size = 1;
  bool is_wide = true;  // Its Q bit.
  uint32_t more_bits = 0;
};

uint32_t word_of(const Form& form);  // Without its registers.

// A number that an instruction encodes, but which need not be a constant.
struct Choice {
  Instruction* value;
  uint32_t count;
  uint32_t position;
};

using Vectors = std::vector<Instruction*>;

// An instruction that touches no memory, or if `type` is Void one that has only an effect.
Instruction* compute(Builder& builder, ValueType type, const Form& form, Vectors operands, const Choice& choice = {});

}  // namespace hunch::jit::arm64
