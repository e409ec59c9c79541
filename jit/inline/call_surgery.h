#pragma once

#include "jit/import/import.h"

namespace hunch::jit {

// Removes a call, and splits its block there. The first half is left open. Each of `ways` is an open block, and all are
// joined to the second half, where their results stand for the call's.
void replace_call(Graph& graph, Instruction* call, std::span<const InlinedReturn> ways);

// Puts `body`, which is the graph's blocks from `first_block` on, in place of `call`.
void replace_call(Graph& graph, Instruction* call, const InlinedBody& body, size_t first_block);

// Makes what follows the call unreachable.
void cut_after(Graph& graph, Instruction* call);

// Whether the call's operands and results are those of `method`. Unsafe code can call through a pointer of any type.
bool fits_call(Graph& graph, const Instruction* call, vm::Method* method);

}  // namespace hunch::jit
