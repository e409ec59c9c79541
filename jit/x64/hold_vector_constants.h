#pragma once

#include "jit/passes/control_flow.h"

namespace hunch::jit::x64 {

// Keeps the constant vectors of a hot loop in the registers that it has to spare. An instruction can read one from
// memory, but a processor loads fewer vectors in a cycle than it can work on.
//
// Folding would undo this, so it comes last. Needs the blocks in their final order. Returns whether the graph changed.
bool hold_vector_constants(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit::x64
