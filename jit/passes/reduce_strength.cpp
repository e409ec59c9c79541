#include "jit/passes/reduce_strength.h"

#include "jit/analysis/induction.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

void give_own_counter(Graph& graph, const CountedLoop& counted, Instruction* product, Instruction* factor) {
  Block* header = counted.loop->header;
  const size_t way_in = header->index_of_predecessor(counted.entry);
  Builder before(graph, counted.entry->last);
  Instruction* start = before.binary(Mul, counted.counter.start, factor);
  Instruction* step = before.binary(Mul, factor, graph.i32(counted.counter.step));
  Instruction* phi = graph.make(Phi, ValueType::I32, {start, start});
  phi->origin = product->origin;
  header->insert(phi, header->first);
  phi->set_operand(1 - way_in, Builder(graph, counted.latch->last).binary(Add, phi, step));
  replace(product, phi);
}

}  // namespace

bool reduce_strength(Graph& graph) {
  const Loops loops(graph, Dominators(graph));
  bool changed = false;
  for (const Loop& loop : loops) {
    const std::optional<CountedLoop> counted =
        loop.is_innermost && !loop.header->is_cold ? as_counted(loop, loops) : std::nullopt;
    if (!counted || !counted->is_simple()) continue;
    size_t count = 0;
    for (Instruction* product : *loop.header) {
      Instruction* factor = factor_of(product, *counted, loops);
      if (!factor || factor->is_constant() || count++ >= tuning::max_new_counters) continue;
      give_own_counter(graph, *counted, product, factor);
      changed = true;
    }
  }
  return changed;
}

}  // namespace hunch::jit
