#include <gtest/gtest.h>

#include <cmath>

#include "jit/ir/builder.h"
#include "jit/ir/fold.h"

namespace hunch::jit {
namespace {

double hypotenuse(double a, double b) { return std::sqrt(a * a + b * b); }

class FoldCalls : public ::testing::Test {
 protected:
  // What stands for hypotenuse(3, other) after folding.
  Instruction* folded(Instruction* other, bool is_pure = true) {
    static constexpr ValueType results[] = {ValueType::F64};
    Builder builder(graph);
    builder.move_to(graph.add_block(nullptr));
    Instruction* operands[] = {graph.floating_point(ValueType::F64, 3), other,
                               graph.address_constant(reinterpret_cast<const void*>(hypotenuse), Symbol::Native)};
    Instruction* call =
        builder.call({.kind = CallKind::Leaf, .results = results, .is_droppable = is_pure}, operands)[0];
    fold(graph, call);
    return call->resolved();
  }

  Graph graph;
  Instruction* four = graph.floating_point(ValueType::F64, 4);
};

TEST_F(FoldCalls, WorksOutAPureFunctionOfConstants) {
  EXPECT_EQ(folded(four), graph.floating_point(ValueType::F64, 5));
}

TEST_F(FoldCalls, LeavesOneOfAnUnknownValue) {
  EXPECT_TRUE(folded(graph.make(Opcode::Parameter, ValueType::F64))->is(Opcode::Call));
}

TEST_F(FoldCalls, LeavesAnyOtherFunction) { EXPECT_TRUE(folded(four, false)->is(Opcode::Call)); }

TEST_F(FoldCalls, LeavesCodeThatWillBeSaved) {
  graph.is_relocatable = true;
  EXPECT_TRUE(folded(four)->is(Opcode::Call));
}

}  // namespace
}  // namespace hunch::jit
