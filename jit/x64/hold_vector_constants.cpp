#include "jit/x64/hold_vector_constants.h"

#include <algorithm>

#include "jit/analysis/hot_loops.h"
#include "jit/policy/tailoring.h"
#include "jit/regalloc/liveness.h"
#include "jit/regalloc/machine.h"
#include "jit/x64/hardware_builder.h"

namespace hunch::jit::x64 {
namespace {

struct Held {
  Instruction* constant;
  float weight;
  std::vector<std::pair<Instruction*, size_t>> uses;
};

// The most used come first.
std::vector<Held> find_constants(const HotLoop& hot) {
  std::vector<Held> found;
  for (const Block* block : hot.loop->blocks) {
    if (!hot.is_frequent(block)) continue;
    for (Instruction* user : *block) {
      // The selector looks at a shuffle's indices.
      if (user->is(Opcode::Phi) || user->is(Opcode::ShuffleBytes)) continue;
      for (size_t i = 0; i < user->operand_count; i++) {
        Instruction* constant = user->operand(i);
        if (!constant->is_constant() || !is_vector(constant->type)) continue;
        auto held = std::ranges::find(found, constant, &Held::constant);
        if (held == found.end()) held = found.insert(held, {constant});
        held->weight += block->weight;
        held->uses.emplace_back(user, i);
      }
    }
  }
  std::ranges::stable_sort(found, std::greater<>(), &Held::weight);
  return found;
}

// The selector merges a branch with the instructions that lead up to it.
Instruction* start_of_test(const Block* block) {
  Instruction* start = block->last;
  while (start->previous && !start->previous->has_effect(effect::unique) &&
         std::ranges::count(start->operands(), start->previous) != 0)
    start = start->previous;
  return start;
}

}  // namespace

bool hold_vector_constants(Graph& graph, ControlFlow& flow) {
  std::optional<Liveness> liveness;
  std::vector<std::pair<Block*, Held>> chosen;
  for (const Loop& loop : flow.loops()) {
    const HotLoop hot{&loop, flow.dominators().parent(loop.header)};
    if (!hot.is_worth_tailoring()) continue;
    std::vector<Held> constants = find_constants(hot);
    if (constants.empty()) continue;
    if (!liveness) liveness.emplace(graph);
    const Liveness::BlockFacts& facts = liveness->of(loop.header);
    if (facts.loop_end == 0) continue;
    int spare = std::popcount(machine().allocatable & class_of(ValueType::V128)) -
                static_cast<int>(facts.loop_pressure[1]) - tuning::spare_floats_beside_constants;
    for (Held& held : constants) {
      if (spare-- > 0) chosen.emplace_back(hot.entry, std::move(held));
    }
  }
  for (const auto& [entry, held] : chosen) {
    Builder builder(graph, start_of_test(entry));
    Instruction* copy =
        compute(builder, held.constant->type, asmjit::x86::Inst::kIdVmovaps, Shape::Plain, {held.constant});
    for (const auto& [user, index] : held.uses) user->set_operand(index, copy);
  }
  return !chosen.empty();
}

}  // namespace hunch::jit::x64
