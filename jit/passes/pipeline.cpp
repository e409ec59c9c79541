#include "jit/passes/pipeline.h"

#include "jit/analysis/dominators.h"

namespace hunch::jit {

void simplify(const PassRunner&) {}

void optimize(const PassRunner&) {}

}  // namespace hunch::jit
