#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Where each trip of a hot loop ends by reading the element that the next one uses, has the loop begin after that use,
// so that it carries no element from trip to trip and may be vectorised. A copy of what came before goes in front.
//
// On-stack replacement enters a `foreach` over a list so: at its body, and not at its MoveNext.
//
// Changes one loop in each run. Needs weights, and `promote_slots` and `simplify_flow` afterwards.
bool rotate_loops(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
