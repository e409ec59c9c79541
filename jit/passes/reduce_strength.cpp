#include "jit/passes/reduce_strength.h"

#include "jit/analysis/counted_loop.h"
#include "jit/passes/editing.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// Each new counter takes a register all through the loop.
constexpr size_t max_new_counters = 2;

void give_own_counter(Graph& graph, const CountedLoop& counted, Instruction* product) {
  Instruction* factor = product->operand(product->operand(0) == counted.counter ? 1 : 0);
  Block* header = counted.loop->header;
  const size_t way_in = header->index_of_predecessor(counted.entry);
  Builder before(graph, counted.entry->last);
  Instruction* start = before.binary(Mul, counted.start, factor);
  Instruction* step = before.binary(Mul, factor, graph.i32(counted.step));
  Instruction* phi = graph.make(Phi, ValueType::I32, {start, start});
  phi->origin = product->origin;
  header->insert(phi, header->first);
  phi->set_operand(1 - way_in, Builder(graph, header->predecessors[1 - way_in]->last).binary(Add, phi, step));
  replace(product, phi);
}

}  // namespace

bool reduce_strength(Graph& graph) {
  const Loops loops(graph, Dominators(graph));
  bool changed = false;
  for (const Loop& loop : loops) {
    const std::optional<CountedLoop> counted =
        loop.is_innermost && !loop.header->is_cold ? as_counted(loop, loops) : std::nullopt;
    if (!counted) continue;
    size_t count = 0;
    for (Instruction* product : *loop.header) {
      const auto scales = [&](size_t side) {
        const Instruction* factor = product->operand(1 - side);
        return product->operand(side) == counted->counter && !factor->is_constant() &&
               is_defined_outside(factor, loop, loops);
      };
      if (!product->is(Mul) || !(scales(0) || scales(1)) || count++ >= max_new_counters) continue;
      give_own_counter(graph, *counted, product);
      changed = true;
    }
  }
  return changed;
}

}  // namespace hunch::jit
