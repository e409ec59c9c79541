#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Settles checks, branches and casts from what the dominating branches and checks have shown: that a reference is not
// null, that an object has the class that a guard tested, that a loop's index lies within an array.
//
// Nothing moves, so exceptions keep their order. Best run after `number_values`, since facts attach to values.
bool apply_facts(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
