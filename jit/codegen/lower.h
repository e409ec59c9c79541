#pragma once

namespace hunch::jit {

class Graph;

// Brings a graph to the form that the back ends take, without changing any edge:
//
//   a virtual call            =>  type_of, find_target, and an indirect call
//   type_of x, length x       =>  loads
//   null_check x; load x + 8  =>  a load that faults if x is null
//   load x + widen(i) * 4     =>  load x + i * 4, since the upper half of an I32 is zero already
//
// It then drops whatever is unused.
void lower(Graph& graph);

}  // namespace hunch::jit
