#pragma once

namespace hunch::jit {

class Graph;

// Makes a hot loop whose counter only counts its trips count down to zero, which needs no comparison:
//
//   i = i + 1; if (i < limit) ...  =>  left = left - 1; if (left >= 0) ...
//
// The exits and the rare paths work out the old counter from the new one. `step_pointers` leaves such loops.
//
// May split edges, so the blocks must be laid out afterwards. Leaves dead code. Returns whether the graph changed.
bool count_down_loops(Graph& graph);

}  // namespace hunch::jit
