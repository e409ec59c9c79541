#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Where variables hold either null or one new object, keeps only a flag in their place, and gives their users the
// object itself. Its class is then known, and it no longer escapes into a phi or a slot. The usual case is the field
// in which an iterator method keeps the enumerator that it reads, which its handlers need in order to dispose of it.
//
// A variable that may still hold the object of an earlier trip is left alone, and so is an object that often escapes
// anyway. A rare use that cannot tell whether it has null gets a select.
//
// Needs weights, and works on what `promote_slots` has left. Needs that pass afterwards too.
bool flag_optional_objects(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
