#include "jit/codegen/tailor.h"

#include "jit/arm64/combine_instructions.h"
#include "jit/arm64/hoist_operands.h"
#include "jit/passes/count_down_loops.h"
#include "jit/passes/eliminate_dead_code.h"
#include "jit/passes/lay_out_blocks.h"
#include "jit/passes/step_pointers.h"

namespace hunch::jit {

void tailor(const PassRunner& runner) {
  using namespace arm64;
  if (runner.flow.dominators().has_cycle()) {
    if (HUNCH_RUN_PASS(runner, step_pointers, Edges::Kept)) HUNCH_RUN_PASS(runner, eliminate_dead_code, Edges::Kept);
    if (HUNCH_RUN_PASS(runner, count_down_loops)) {
      HUNCH_RUN_PASS(runner, eliminate_dead_code, Edges::Kept);
      HUNCH_RUN_PASS(runner, lay_out_blocks);
    }
    HUNCH_RUN_PASS(runner, hoist_operands, Edges::Kept);
  }
  HUNCH_RUN_PASS(runner, combine_instructions, Edges::Kept);
}

}  // namespace hunch::jit
