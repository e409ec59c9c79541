#include "jit/codegen/relocation.h"

#include "jit/ir/instruction.h"
#include "vm/jit_interface/machine_code.h"

namespace hunch::jit {

Reference Reference::to_compare(const Instruction* constant) {
  return {{constant->symbol, constant->payload}, constant->immediate};
}

// Whoever made the constant has loaded its class if the code needs that.
Reference Reference::to_use(const Instruction* constant) {
  Reference reference = to_compare(constant);
  if (constant->symbol == Symbol::Type && constant->class_type->is_loaded()) reference.link.symbol = Symbol::LoadedType;
  return reference;
}

int64_t Reference::hash() const { return vm::lookup_hash(reinterpret_cast<const void*>(value_of_link + addend)); }

}  // namespace hunch::jit
