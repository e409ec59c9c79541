#pragma once

#include "jit/import/clause_tree.h"
#include "jit/values/il.h"

// Where an instruction may stand, and where it may send control (ECMA-335 I.12.4.2.8 and III.2). Each function fails
// with InvalidProgram.
namespace hunch::jit {

// For a branch, a leave, or an instruction that control falls out of.
void check_transfer(const ClauseTree& clauses, const IlInstruction& source, uint32_t target);

// For any instruction of a method that has exception clauses.
void check_placement(const ClauseTree& clauses, const IlInstruction& instruction);

constexpr bool is_prefix(Il opcode) {
  using enum Il;
  return (opcode >= Unaligned && opcode <= Tail) || opcode == Constrained || opcode == No || opcode == Readonly;
}

void check_prefix(std::span<const uint8_t> il, const IlInstruction& prefix);

}  // namespace hunch::jit
