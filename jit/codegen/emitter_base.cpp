#include "jit/codegen/emitter_base.h"

#include "jit/ir/print.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::jit {

std::string annotation_of(const Instruction* instruction) {
  std::string names;
  if (has_class(instruction->opcode)) names += " " + instruction->class_type->display_name();
  if (instruction->is(Opcode::FindTarget)) names += " " + instruction->method->display_name();
  if (instruction->is(Opcode::Call) && instruction->call->method)
    names += " " + instruction->call->method->display_name();
  for (const Instruction* operand : instruction->operands()) {
    if (operand->is_constant() && operand->symbol != Symbol::None) names += " " + print_floating(operand);
  }
  return names.empty() ? names : "  ; " + std::string(info_of(instruction->opcode).text) + names + "\n";
}

}  // namespace hunch::jit
