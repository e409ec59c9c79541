#pragma once

namespace hunch::jit {

class Graph;

// Turns each call that a method makes to itself, and whose result it returns, into a jump back to its start.
//
// The method must have been seen to return some other way, so that runaway recursion still overflows the stack. One
// with anything in its frame is left alone, since the next activation might point at it.
//
// Runs before anything is inlined.
bool loop_tail_recursion(Graph& graph);

}  // namespace hunch::jit
