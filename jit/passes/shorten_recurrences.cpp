#include "jit/passes/shorten_recurrences.h"

#include <bit>

#include "jit/ir/builder.h"
#include "jit/passes/control_flow.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// A smaller factor is one instruction.
constexpr int64_t least_factor = 15;
constexpr int max_depth = 6;

bool rearrange(Graph& graph, Instruction* sum, size_t product_index) {
  const Instruction* product = sum->operand(product_index);
  if (!product->is(Mul) || product->operand(1)->immediate < least_factor) return false;
  const auto factor = static_cast<uint64_t>(product->operand(1)->immediate);
  const bool is_one_less = std::has_single_bit(factor + 1);
  if (!is_one_less && !std::has_single_bit(factor - 1)) return false;
  Builder builder(graph, sum);
  Instruction* hash = product->operand(0);
  Instruction* rest = builder.binary(is_one_less ? Sub : Add, sum->operand(1 - product_index), hash);
  sum->set_operand(0,
                   builder.binary(ShiftLeft, hash, graph.i32(std::countr_zero(is_one_less ? factor + 1 : factor - 1))));
  sum->set_operand(1, rest);
  return true;
}

// Returns whether `value` comes from `phi` by sums and constant multiples. If so, those have been rearranged.
bool follow(Graph& graph, Instruction* value, const Instruction* phi, int depth, bool& changed) {
  if (value == phi || depth == max_depth) return value == phi;
  if (value->is(Mul) && value->operand(1)->is_integer())
    return follow(graph, value->operand(0), phi, depth + 1, changed);
  for (size_t i = 0; value->is(Add) && i < 2; i++) {
    if (!follow(graph, value->operand(i), phi, depth + 1, changed)) continue;
    changed |= rearrange(graph, value, i);
    return true;
  }
  return false;
}

}  // namespace

bool shorten_recurrences(Graph& graph, ControlFlow& flow) {
  bool changed = false;
  for (const Loop& loop : flow.loops()) {
    for (const Instruction* phi = loop.header->first; loop.is_innermost && phi->is(Phi); phi = phi->next) {
      if (phi->type != ValueType::I32 && phi->type != ValueType::I64) continue;
      for (Instruction* input : phi->operands()) follow(graph, input, phi, 0, changed);
    }
  }
  return changed;
}

}  // namespace hunch::jit
