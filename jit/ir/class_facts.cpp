#include "jit/ir/class_facts.h"

#include "base/bits.h"
#include "gc/contract.h"
#include "gc/heap.h"
#include "jit/ir/instruction.h"
#include "vm/jit_interface/classes.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::jit {

std::optional<bool> outcome_of_cast(const Instruction* cast, vm::Type* type) {
  return cast->is(Opcode::CheckUnbox) ? vm::passes_unbox(type, cast->class_type)
                                      : vm::passes_cast(type, cast->class_type);
}

std::optional<int32_t> constant_allocation_size(const Instruction* allocation) {
  const Instruction* length = allocation->operand(0);
  if (!length->is_integer() || static_cast<uint64_t>(length->immediate) > gc::max_inline_allocation_size) return {};
  const vm::InstanceShape shape = vm::shape_of(allocation->class_type);
  const size_t size = align_up(shape.base_size + static_cast<size_t>(length->immediate) * shape.component_size, 8);
  if (size > gc::max_inline_allocation_size) return {};
  return static_cast<int32_t>(size);
}

}  // namespace hunch::jit
