#include "jit/compiler.h"

#include <algorithm>

#include "base/os_processor.h"
#include "jit/async/contexts.h"
#include "jit/codegen/lower.h"
#include "jit/codegen/tailor.h"
#include "jit/exits/loop_exits.h"
#include "jit/exits/resume_at_exit.h"
#include "jit/inline/await_costs.h"
#include "jit/inline/candidates.h"
#include "jit/inline/guard_weights.h"
#include "jit/inline/inline_calls.h"
#include "jit/inline/inline_policy.h"
#include "jit/ir/freeze.h"
#include "jit/passes/loop_tail_recursion.h"
#include "jit/passes/lower_assumptions.h"
#include "jit/passes/pipeline.h"
#include "jit/passes/settle_moved_variables.h"
#include "jit/policy/tuning.h"
#include "jit/stencils.h"
#include "vm/jit_interface/debugging.h"
#include "vm/jit_interface/output.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

void speculate(const PassRunner& runner, const Unit& unit, const GuessPolicy& policy, Compilation& compilation) {
  simplify_for_inlining(runner);
  if (unit.entry_kind == vm::EntryKind::Method && HUNCH_RUN_PASS(runner, loop_tail_recursion)) simplify(runner);
  const auto inline_all = [&] {
    inline_calls(runner, policy, compilation.guesses);
    if (!drop_context_saves(runner.graph, unit.entry_kind != vm::EntryKind::Method)) return;
    runner.report("drop_context_saves");
    simplify(runner);
  };
  inline_all();
  if (settle_moved_variables(runner.graph)) {
    runner.report("settle_moved_variables");
    simplify(runner);
  }
  for (int round = 0; round < (policy.exits == ExitPolicy::All ? 1 : tuning::max_exit_rounds); round++) {
    const uint32_t block_count = runner.graph.block_id_limit();
    const std::vector<ExitNote> exits = place_exits(runner.graph, unit, policy.exits);
    // An exit that is given up leaves its block behind.
    if (runner.graph.block_id_limit() != block_count) runner.flow.note_change();
    if (exits.empty()) break;
    runner.report("place_exits");
    compilation.exits.insert(compilation.exits.end(), exits.begin(), exits.end());
    simplify(runner);
    inline_all();
  }
  if (vm::MethodState* state = unit.method->state.load(); state && unit.entry_kind == vm::EntryKind::Method)
    state->instructions_per_call = InlinePolicy(runner.graph).instructions_run();
  for (Guess& guess : compilation.guesses) {
    guess.exits = std::ranges::any_of(compilation.exits, [&](const ExitNote& exit) {
      return exit.method == guess.method && exit.il_offset == guess.il_offset;
    });
  }
}

void let_loops_leave(const PassRunner& runner, const Unit& unit, const GuessPolicy& policy) {
  if (!place_loop_exits(runner.graph, unit, policy.leaves_any_loop ? 0 : tuning::least_weight_for_loop_exit)) return;
  runner.report("place_loop_exits");
  simplify(runner);
}

void optimize_and_note_effects(const PassRunner& runner, Compilation& compilation) {
  const unsigned vector_size =
      std::min<unsigned>(os::widest_vector_in_bytes(), os::instruction_limits().accelerated_in_bytes);
  if (vector_size != 0) runner.graph.vector_type = vector_size == 16 ? ValueType::V128 : ValueType::V256;
  const std::span<Guess> guesses = compilation.guesses;
  const std::vector<float> before = weigh_guards(runner.graph, guesses);
  optimize(runner);
  const std::vector<float> after = weigh_guards(runner.graph, guesses);
  for (size_t i = 0; i < guesses.size(); i++) guesses[i].is_hoisted = after[i] < before[i] / 3;
  note_await_costs(runner.graph, guesses);
  HUNCH_RUN_PASS(runner, lower_assumptions);
  for (const auto& [origin, width, refusal] : runner.graph.loop_notes)
    compilation.loops.push_back({without_stubs(origin.frame->method), origin.plain_offset(), width, refusal});
}

void resume(const PassRunner& runner, const vm::SideExit& exit, const CompileOptions& options,
            Compilation& compilation) {
  thaw(runner.graph, exit.frozen_graph, options.links);
  vm::without_managed_code([&] {
    reopen_guesses(runner.graph, exit);
    resume_at_exit(runner.graph, exit.number);
    drop_failed_assumptions(runner.graph);
    runner.report("resume_at_exit");
    simplify(runner);
    if (exit.misses) inline_calls(runner, options.guess_policy, compilation.guesses);
  });
}

Unit within_limits(Unit unit) {
  const vm::MethodBody* body = unit.tier == vm::Tier::Optimized ? unit.method->body() : nullptr;
  if (body && (body->il.size() > vm::limits::optimized_il_size_in_bytes ||
               body->clauses.size() > vm::limits::optimized_clauses)) {
    unit.tier = vm::Tier::Baseline;
  }
  return unit;
}

Compilation compile_anew(const Unit& unit, const CompileOptions& options) {
  Compilation compilation{};
  Graph graph;
  graph.blocks.reserve(32);
  graph.slots.reserve(16);
  const PassRunner runner{graph, options.dumps_ir};
  std::span<Slot*> variables;
  if (unit.exit) {
    resume(runner, *unit.exit, options, compilation);
  } else {
    variables = import_unit(graph, unit);
    runner.report("import");
    // A callee may never run, so loading it must not reach the program's resolvers, which could throw.
    if (unit.tier == vm::Tier::Optimized)
      vm::without_managed_code([&] { speculate(runner, unit, options.guess_policy, compilation); });
  }
  if (unit.tier == vm::Tier::Optimized) {
    vm::without_managed_code([&] { let_loops_leave(runner, unit, options.guess_policy); });
    optimize_and_note_effects(runner, compilation);
    tailor(runner);
  }
  lower(graph);
  static_cast<GeneratedCode&>(compilation) = generate_code(
      graph, unit, variables, {options.lists_code, options.makes_direct_calls && unit.tier == vm::Tier::Optimized});
  compilation.assumptions = graph.assumptions.settle(unit.method);
  return compilation;
}

}  // namespace

Compilation compile(const Unit& requested, const CompileOptions& options) {
  Unit unit = within_limits(requested);
  unit.has_step_points =
      unit.tier != vm::Tier::Optimized && unit.entry_kind != vm::EntryKind::Relay && vm::needs_step_points(unit.method);
  if (options.dumps_ir || options.lists_code) return compile_anew(unit, options);
  return copy_or_compile(unit, [&](const Unit& same) { return compile_anew(same, options); });
}

}  // namespace hunch::jit
