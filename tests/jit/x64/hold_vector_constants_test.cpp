#include "jit/x64/hold_vector_constants.h"

#include <gtest/gtest.h>

#include "jit/ir/builder.h"
#include "tests/jit/support/sample_graphs.h"

namespace hunch::jit::x64 {
namespace {

// Returns how many of `count` constants, which a loop adds to a vector, are put in registers in front of it.
int count_held(int count, const std::string& other_work = "") {
  const std::unique_ptr<Graph> graph = parse_sample(R"(entry:
  %start: v128 = parameter #0
  jump -> loop
loop: weight 100
  %old: v128 = phi entry %start, loop %new
  %new: v128 = lane_add.i64 %old, %old
)" + other_work + R"(
  %more: i32 = any_bit.i64 %new
  branch.ne %more, 0 -> loop 0.99, done 0.01
done:
  return %new
)");
  Instruction* sum = graph->blocks[1]->first->next;
  for (int i = 1; i <= count; i++) {
    Instruction* addition = graph->clone(sum);
    addition->set_operand(0, sum->operand(0));
    addition->set_operand(1, graph->constant(ValueType::V128, i));
    sum->block->insert(addition, sum);
    sum->set_operand(0, addition);
  }
  ControlFlow flow(*graph);
  hold_vector_constants(*graph, flow);
  int held = 0;
  for (const Instruction* instruction : *graph->entry()) held += instruction->is(Opcode::Hardware) ? 1 : 0;
  return held;
}

TEST(HoldVectorConstants, HoldsEachOfAFew) { EXPECT_EQ(count_held(3), 3); }

TEST(HoldVectorConstants, LeavesRegistersForTheLoopItself) { EXPECT_EQ(count_held(20), 11); }

TEST(HoldVectorConstants, LeavesALoopWithACall) { EXPECT_EQ(count_held(3, "  call.direct"), 0); }

}  // namespace
}  // namespace hunch::jit::x64
