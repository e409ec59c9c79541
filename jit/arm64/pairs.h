#pragma once

#include "jit/ir/instruction.h"

namespace hunch::jit::arm64 {

// Whether one `ldp` or `stp` can stand for two accesses that follow each other. It reads or writes each word whole.
inline bool are_pair(const Instruction* first, const Instruction* second) {
  if ((!first->is(Opcode::Load) && !first->is(Opcode::Store)) || first->opcode != second->opcode) return false;
  const auto is_plain = [](const Instruction* access) {
    const bool publishes = access->is(Opcode::Store) && access->scalar == Scalar::Ref;
    return !access->index() && !access->has(Flag::Volatile | Flag::Barrier) && !publishes;
  };
  const int64_t size = size_of(first->scalar);
  const int64_t lower = std::min(first->immediate, second->immediate);
  return is_plain(first) && is_plain(second) && !second->has(Flag::ChecksNull) &&
         first->operand(0) == second->operand(0) && !first->operand(0)->is_floating() && size >= 4 &&
         size == size_of(second->scalar) &&
         uses_float_register(value_type_of(first->scalar)) == uses_float_register(value_type_of(second->scalar)) &&
         std::abs(first->immediate - second->immediate) == size && lower % size == 0 && lower >= 0 && lower < 64 * size;
}

}  // namespace hunch::jit::arm64
