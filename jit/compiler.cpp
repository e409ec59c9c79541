#include "jit/compiler.h"

#include "jit/codegen/generate_code.h"
#include "jit/codegen/lower.h"
#include "jit/inline/inline_calls.h"
#include "jit/passes/pipeline.h"
#include "vm/types/method.h"

namespace hunch::jit {

Compilation compile(const Unit& unit, const CompileOptions& options) {
  Compilation compilation{};
  Graph graph;
  const PassRunner runner{graph, options.dumps_ir};
  const std::span<Slot*> variables = import_unit(graph, unit);
  runner.report("import");
  if (unit.tier == vm::Tier::Optimized) {
    compilation.guesses = inline_calls(runner, options.guess_policy);
    optimize(runner);
  }
  lower(graph);
  compilation.code = generate_code(graph, unit, variables, options.lists_code ? &compilation.listing : nullptr);
  return compilation;
}

}  // namespace hunch::jit
