#pragma once

namespace hunch::jit {

class Graph;

// Puts a vector loop in front of each hot innermost loop that could gain by one. That does as many whole vectors of
// trips as it can, and then enters the loop itself, which is unchanged. So the loop has the last trips, and any trip
// that leaves it early, throws or takes a rare path: a vector of trips stores nothing until all of them are known to do
// none of that. It also has them all if the memory that it writes is too near what it reads.
//
// Results are exact. Floats are not summed in another order, and no element is written that the loop would not write.
//
// Notes in the graph what became of each loop. Needs weights, and `promote_slots` afterwards. It does its own hoisting
// and its own tests of bounds, and does best while loops still test at their tops.
bool vectorize_loops(Graph& graph);

}  // namespace hunch::jit
