#include "jit/ir/class_facts.h"

#include "jit/ir/instruction.h"
#include "vm/failure.h"
#include "vm/types/casting.h"

namespace hunch::jit {

std::optional<bool> outcome_of_cast(const Instruction* cast, vm::Type* type) {
  try {
    if (vm::is_decided_by_object(type, cast->class_type)) return std::nullopt;
    return cast->is(Opcode::CheckUnbox) ? vm::can_unbox(type, cast->class_type)
                                        : vm::is_instance_of(type, cast->class_type);
  } catch (const vm::Failure&) {
    return std::nullopt;
  }
}

}  // namespace hunch::jit
