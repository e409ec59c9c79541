#pragma once

#include <span>
#include <vector>

#include "jit/ir/graph.h"

namespace hunch::jit {

// A way out of an inlined method: an open block, and the scalars that it returns.
struct InlinedReturn {
  Block* block;
  std::span<Instruction*> results;
};

struct InlinedBody {
  Block* entry;
  std::vector<InlinedReturn> returns;
};

// The scalars that a call of `method` passes, the address of any return buffer included.
std::span<const ValueType> passed_types(vm::Method* method, Arena& arena);

}  // namespace hunch::jit
