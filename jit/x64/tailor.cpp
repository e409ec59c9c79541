#include "jit/codegen/tailor.h"

#include "jit/passes/retire_counters.h"

namespace hunch::jit {

// Any address or constant fits an instruction, and the selector merges the rest as it goes.
void tailor(const PassRunner& runner) {
  if (runner.flow.dominators().has_cycle()) HUNCH_RUN_PASS(runner, retire_counters);
}

}  // namespace hunch::jit
