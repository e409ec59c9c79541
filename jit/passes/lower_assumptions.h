#pragma once

namespace hunch::jit {

class Graph;

// Turns each branch on an Assume into an IdleJump, which tests nothing:
//
//   null_check x                         idle_jump -> hit, miss
//   a = assume x                  =>     hit:  null_check x
//   branch.ne a, 0 -> hit, miss          miss: null_check x
//
// Behind the jump, the first use of the object can stand in for its check. Comes last, since no pass knows the result.
bool lower_assumptions(Graph& graph);

}  // namespace hunch::jit
