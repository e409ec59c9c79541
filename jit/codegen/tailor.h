#pragma once

#include "jit/passes/run_pass.h"

namespace hunch::jit {

// Runs the passes that fit an optimised graph to this architecture's instructions. Each one's folder defines it.
void tailor(const PassRunner& runner);

}  // namespace hunch::jit
