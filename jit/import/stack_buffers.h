#pragma once

#include <optional>

#include "jit/ir/graph.h"
#include "jit/values/il.h"

namespace hunch::jit {

// How many bytes the method's `localloc`s take in all, if they can be slots of its frame: each has a literal size and
// runs at most once in a call, and together they are small. Such a method may be inlined.
std::optional<uint32_t> fixed_stack_bytes(const vm::MethodBody& body);

// Makes them slots, if they can be. `blocks` have just been imported from that body.
void place_stack_buffers(Graph& graph, const vm::MethodBody& body, std::span<Block* const> blocks);

}  // namespace hunch::jit
