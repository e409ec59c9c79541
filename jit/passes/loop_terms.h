#pragma once

#include <unordered_map>

#include "jit/passes/flat_loop.h"

namespace hunch::jit {

// Makes the terms of a flat loop, and works out their shapes and ranges.
class TermBuilder {
 public:
  explicit TermBuilder(LoopGate& gate) : gate_(gate) {}

  uint32_t narrowest = 8;  // The size in bytes of any number that varies.

  Term* uniform(Instruction* value);
  Term* linear(Instruction* first, int64_t step);
  Term* carried(Instruction* first);
  Term* make(Opcode opcode, ValueType type, std::initializer_list<Term*> operands, Scalar scalar = {},
             bool is_unsigned = false);

  Term* compare(Condition condition, Term* left, Term* right);
  Term* select(Term* mask, Term* if_set, Term* if_clear);
  // A null mask is one that is always set.
  Term* both(Term* a, Term* b) { return a && b ? make(Opcode::And, ValueType::I32, {a, b}) : a ? a : b; }
  Term* either(Term* a, Term* b) { return a && b ? make(Opcode::Or, ValueType::I32, {a, b}) : nullptr; }

  // Fills in what `next`, the value that `self` has in the following trip, does to it. Returns false if that is not a
  // reduction.
  bool find_reduction(Term* self, Term* next, Reduction& reduction);

 private:
  void assume_as_narrow(Term* number, const Term* other);
  // Null for nothing, and for a failure, which clears `self_`.
  Term* part_of(Term* value, Reduction& reduction);
  Term* find_part(Term* value, Reduction& reduction);
  Term* or_identity(Term* part, const Reduction& reduction);

  LoopGate& gate_;
  std::unordered_map<const Instruction*, Term*> uniforms_;
  const Term* self_ = nullptr;
  std::unordered_map<const Term*, Term*> parts_;
};

// The bits that leave any value of that size as it is.
int64_t identity_of(Opcode opcode, uint32_t size_in_bytes, bool is_unsigned);

}  // namespace hunch::jit
