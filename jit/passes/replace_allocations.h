#pragma once

namespace hunch::jit {

class ControlFlow;
class Graph;

// Turns each new object or short array that never leaves the method into a slot, whose fields `promote_slots` then
// makes values.
//
// An object stays in the method if it is only read, written and compared. It may also leave on rare paths that do not
// use it afterwards, such as a throw or a side exit: there it is allocated after all, with the values that its fields
// have by then. Objects with finalizers are left alone. One that is stored in another can go in the next run, once the
// other has.
//
// Needs weights.
bool replace_allocations(Graph& graph, ControlFlow& flow);

}  // namespace hunch::jit
