#pragma once

#include <vector>

#include "jit/ir/graph.h"
#include "vm/code/code.h"

namespace hunch::vm {
struct SideExit;
}

// Turns methods into IR, for both tiers. A method's IL is read through its own resolver and nothing else, so the
// generic context of an inlined method cannot be confused with its caller's or with a delegate's.
namespace hunch::jit {

// What to compile.
struct Unit {
  vm::Method* method;
  vm::Tier tier;
  bool counts = false;  // Ask for the next tier when hot. The method has a state, if so.

  vm::EntryKind entry_kind = vm::EntryKind::Method;
  uint32_t il_offset = 0;
  std::span<const int32_t> variable_offsets;  // In the frame that a loop or a filter adopts.
  const vm::SideExit* exit = nullptr;         // That a continuation starts at.
};

// Fills an empty graph. Returns the slots of the method's variables, if loops may later adopt them.
// Throws a Failure if the method as a whole cannot be loaded; an instruction that cannot becomes a throw.
std::span<Slot*> import_unit(Graph& graph, const Unit& unit);

// A way out of an inlined method: an open block, and the scalars that it returns.
struct InlinedReturn {
  Block* block;
  std::span<Instruction*> results;
};

struct InlinedBody {
  Block* entry;
  std::vector<InlinedReturn> returns;
};

// Adds the blocks of `frame.method` inside `region`, not yet connected. `arguments` are the operands of the call.
InlinedBody import_inlined(Graph& graph, const InlineFrame& frame, std::span<Instruction* const> arguments,
                           Region* region);

// The scalars that a call of `method` passes, the address of any return buffer included.
std::span<const ValueType> passed_types(vm::Method* method, Arena& arena);

}  // namespace hunch::jit
