#pragma once

#include "jit/ir/graph.h"

namespace hunch::jit::arm64 {

// Merges a value that has one use into that use, where one instruction does both:
//
//   a + b * c  =>  madd        a + widen(b)  =>  add with an extension        a ^ (b << 3)  =>  eor with a shift
//
// It also brings loads of neighbouring fields together, for the selector to pair. Returns whether the graph changed.
bool combine_instructions(Graph& graph);

}  // namespace hunch::jit::arm64
