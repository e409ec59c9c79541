#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Folds every instruction, and tidies the control flow until nothing is left to do: a branch that is decided becomes
// a jump, a phi of one value becomes that value, unreachable and empty blocks go, and straight runs of blocks merge.
// A block that cannot throw leaves its region, so a landing pad that nothing throws to goes as well.
//
// Leaves the blocks in reverse postorder. Like every pass, it returns whether the graph changed.
bool simplify_flow(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
