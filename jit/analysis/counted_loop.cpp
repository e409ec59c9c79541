#include "jit/analysis/counted_loop.h"

namespace hunch::jit {

std::optional<CountedLoop> as_counted(const Loop& loop, const Loops& loops) {
  Block* header = loop.header;
  if (header->predecessors.size() != 2) return std::nullopt;
  const size_t way_round = loops.contains(loop, header->predecessors[0]) ? 0 : 1;
  const std::optional<Relation> test = relation_on_edge(header->predecessors[way_round], header);
  if (!test) return std::nullopt;
  for (const auto& [condition, next, limit] : {*test, test->mirrored()}) {
    if (!next->is(Opcode::Add) || next->type != ValueType::I32 || !next->operand(1)->is_integer()) continue;
    Instruction* counter = next->operand(0);
    if (!counter->is(Opcode::Phi) || counter->block != header || counter->operand(way_round) != next) continue;
    if (!is_defined_outside(limit, loop, loops)) continue;
    return CountedLoop{&loop,
                       header->predecessors[1 - way_round],
                       counter,
                       counter->operand(1 - way_round),
                       next->operand(1)->immediate,
                       condition,
                       limit};
  }
  return std::nullopt;
}

}  // namespace hunch::jit
