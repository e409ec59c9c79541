#include "jit/codegen/tailor.h"

#include "jit/passes/retire_counters.h"
#include "jit/x64/hold_vector_constants.h"

namespace hunch::jit {

// Any address or constant fits an instruction, and the selector merges the rest as it goes.
void tailor(const PassRunner& runner) {
  using x64::hold_vector_constants;
  if (!runner.flow.dominators().has_cycle()) return;
  HUNCH_RUN_PASS(runner, retire_counters);
  HUNCH_RUN_PASS(runner, hold_vector_constants);
}

}  // namespace hunch::jit
