#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Takes out of a loop what only its first trip does: the code behind a branch near its top, on a phi that is one
// constant on the way in and others from then on. The usual case is the start of an iterator method, once its state is
// a value. The loop then begins where the two ways meet, and is left alone unless that is one place.
//
// Changes one loop in each run. Needs `promote_slots` and `simplify_flow` afterwards.
bool extract_first_trips(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
