#pragma once

#include <vector>

#include "jit/ir/graph.h"
#include "jit/ir/unit.h"
#include "jit/values/inlined_body.h"

// Turns methods into IR, for both tiers. A method's IL is read through its own resolver and nothing else, so the
// generic context of an inlined method cannot be confused with its caller's or with a delegate's.
namespace hunch::jit {

// Fills an empty graph. Returns the slots of the method's variables, if OSR code or a debugger may use them.
// Throws a Failure if the method as a whole cannot be loaded; an instruction that cannot becomes a throw.
std::span<Slot*> import_unit(Graph& graph, const Unit& unit);

// Adds the blocks of `frame.method` inside `region`, not yet connected. `arguments` are the operands of the call.
InlinedBody import_inlined(Graph& graph, const InlineFrame& frame, std::span<Instruction* const> arguments,
                           Region* region);

}  // namespace hunch::jit
