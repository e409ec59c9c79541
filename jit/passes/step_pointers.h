#pragma once

namespace hunch::jit {

class Graph;

// In a hot loop, reaches the elements that a counter indexes through a pointer, which moves on just after each access:
//
//   load [array + i * 8 + 16]  =>  load [p]; p = p + 8
//
// That pays where one instruction does both. The pointer is always the address of the next access, so it is inside
// its object whenever that access will really be made.
//
// Folding would undo this, so it comes last. Leaves dead code. Returns whether the graph changed.
bool step_pointers(Graph& graph);

}  // namespace hunch::jit
