#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Turns slots into SSA values, one variable for each piece of a struct. A slot qualifies if it is not exposed and its
// address goes only to loads, stores, copies and clears that respect its pieces. A slot that nothing reads just goes.
//
// A variable that reaches a landing pad with several values would need a phi there, which pads cannot have. It keeps
// the stores that may reach the pad, which loads it; every other load still goes.
//
// Where far more variables are live than there are registers, over many blocks, those that are seldom used stay slots.
//
// Promoting a byref to a slot frees that slot in turn, so the pass repeats while that happens.
bool promote_slots(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
