#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Where a new object meets others in a phi whose class is then tested, gives it its own copy of all the code in which
// the phi is live. In that copy the guards fold, the calls behind them go, and the object may no longer escape.
//
// The usual case is `foreach` over an interface: a guess at GetEnumerator makes an enumerator, which meets the result
// of the real call just before the loop.
//
// Splits one phi in each run. Needs weights, and `promote_slots` afterwards.
bool split_merges(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
