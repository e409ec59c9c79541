#pragma once

namespace hunch::jit {

class Graph;

// Turns each division and remainder by a constant into multiplications and shifts, and `x % d == 0` into a test that
// needs no quotient. It waits until facts have shown which dividends are never negative, since those cost less.
bool expand_divisions(Graph& graph);

}  // namespace hunch::jit
