#include "jit/regalloc/allocate_registers.h"

#include <gtest/gtest.h>

#include "jit/regalloc/check_allocation.h"
#include "jit/regalloc/liveness.h"
#include "tests/jit/support/sample_graphs.h"

namespace hunch::jit {
namespace {

// How often the graph stores a register in the frame, in each of its runs.
float weigh_saves(Graph& graph) {
  const Allocation allocation = allocate_registers(graph, true);
  EXPECT_EQ(check_allocation(graph, allocation), "");
  float total = 0;
  const auto add = [&](std::span<const Move> moves, float weight) {
    for (const Move& move : moves) total += move.to.kind == Storage::Kind::Spill ? weight : 0;
  };
  for (const Block* block : graph.blocks) {
    for (const Instruction* instruction : *block) add(allocation.assignments[instruction->id].moves, block->weight);
    for (size_t i = 0; i < block->successors.size(); i++)
      add(allocation.edge_moves[block->id][i], block->weight * block->successors[i].probability);
  }
  return total;
}

// No register keeps a vector across a call.
std::unique_ptr<Graph> loop_with_call(std::string_view call_weight) {
  return parse_sample(R"(entry:
  %thread: i64 = current_thread
  %vector: v128 = load.v128 [%thread]
  jump -> loop
loop: weight 100
  %any: i32 = any_bit.i32 %vector
  branch.eq %any, 0 -> call 0.1, latch 0.9
call: weight )" + std::string(call_weight) +
                      R"(
  call.direct
  jump -> latch
latch: weight 100
  %again: i32 = any_bit.i32 %vector
  branch.eq %again, 0 -> loop 0.99, done 0.01
done:
  return
)");
}

TEST(AllocateRegisters, SavesOnceWhatALoopWouldSaveOften) { EXPECT_FLOAT_EQ(weigh_saves(*loop_with_call("10")), 1); }

TEST(AllocateRegisters, SavesLateWhatIsSeldomEvicted) { EXPECT_FLOAT_EQ(weigh_saves(*loop_with_call("0.25")), 0.25F); }

TEST(Liveness, TellsALoopFromAJoinThatASidePathJumpsBackTo) {
  const std::unique_ptr<Graph> graph = parse_sample(R"(entry:
  %n: i32 = parameter #0
  jump -> loop
loop:
  branch.eq %n, 0 -> join, side
join:
  branch.eq %n, 1 -> loop, done
side:
  jump -> join
done:
  return
)");
  const Liveness liveness(*graph);
  EXPECT_EQ(liveness.of(graph->blocks[1]).loop_end, liveness.of(graph->blocks[3]).end);
  EXPECT_EQ(liveness.of(graph->blocks[2]).loop_end, 0);
}

}  // namespace
}  // namespace hunch::jit
