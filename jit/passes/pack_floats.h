#pragma once

namespace hunch::jit {

class Graph;

// Vector4 and its kin are structs of floats, which become a vector for each operation and fall apart again after it.
// This keeps them whole: it widens the loads of neighbouring floats that are joined, the stores of neighbouring lanes
// or of four constants, and the phis that mostly receive the lanes of one vector.
//
// A frame slot is still read by floats: it was likely just written that way, and a wider load would wait for that.
// Leaves dead code behind. Returns whether the graph changed.
bool pack_floats(Graph& graph);

}  // namespace hunch::jit
