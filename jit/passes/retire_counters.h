#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Once a loop has stepped its counter, makes what follows use the new value in place of the old. The two can then share
// a register, and the way round needs no move.
//
// That covers sums with a constant, indexes of 64 bits, and whatever else follows the loop. Folding would undo it, so
// it comes last.
bool retire_counters(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
