#include "jit/ir/class_facts.h"

#include "base/bits.h"
#include "gc/heap.h"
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

std::optional<int32_t> constant_allocation_size(const Instruction* allocation) {
  const Instruction* length = allocation->operand(0);
  if (!length->is_integer() || static_cast<uint64_t>(length->immediate) > gc::max_inline_allocation_size) return {};
  const vm::Type* type = allocation->class_type;
  const size_t size = align_up(type->base_size + static_cast<size_t>(length->immediate) * type->component_size(), 8);
  if (size > gc::max_inline_allocation_size) return {};
  return static_cast<int32_t>(size);
}

}  // namespace hunch::jit
