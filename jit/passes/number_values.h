#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Replaces an instruction with an equal one that dominates it, and a load with what was last stored or loaded there.
// That covers repeated checks and casts too. A load of numbers from a readonly static becomes a constant.
//
// What is known of memory flows forwards. A join keeps what all its predecessors agree on, a loop's header what the
// loop cannot change, and a landing pad nothing. Calls and volatile accesses forget everything but immutable memory.
bool number_values(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
