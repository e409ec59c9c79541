#pragma once

#include <cstdint>

namespace hunch::jit {

class Graph;

// Makes a thawed graph start at the SideExit of that number, with the exit's operands as its parameters, and removes
// every SideExit that was not yet cut. What is left of the current trip of each loop is a copy, so that the loops keep
// their headers.
//
// Needs `promote_slots` afterwards.
void resume_at_exit(Graph& graph, uint32_t number);

}  // namespace hunch::jit
