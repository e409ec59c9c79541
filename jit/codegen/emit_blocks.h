#pragma once

#include "jit/codegen/emitter.h"

namespace hunch::jit {

// Emits a graph's blocks in order, with the moves on their edges. Returns their labels, by block id.
std::span<const CodeLabel> emit_blocks(Graph& graph, const Allocation& allocation, MacroAssembler& assembler,
                                       Emitter& emitter, bool aligns_loops);

}  // namespace hunch::jit
