#pragma once

namespace hunch::jit {

class Graph;

// OSR code moves variables out of the frame that it adopts, on trial, although their addresses are taken. Each
// instruction that takes such an address is in the graph, and at the loop's header a Witness uses every variable that
// could hold one. So if the variable has been promoted, no earlier trip has kept a pointer to it either. This sends
// those that have not back to the old frame, and removes the witnesses.
//
// Must run before a side exit hides any path.
bool settle_moved_variables(Graph& graph);

}  // namespace hunch::jit
