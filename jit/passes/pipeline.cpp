#include "jit/passes/pipeline.h"

#include "jit/passes/apply_facts.h"
#include "jit/passes/convert_to_selects.h"
#include "jit/passes/eliminate_dead_code.h"
#include "jit/passes/eliminate_dead_stores.h"
#include "jit/passes/estimate_weights.h"
#include "jit/passes/expand_divisions.h"
#include "jit/passes/extract_first_trips.h"
#include "jit/passes/flag_optional_objects.h"
#include "jit/passes/flatten_loops.h"
#include "jit/passes/hoist_invariants.h"
#include "jit/passes/invert_loops.h"
#include "jit/passes/lay_out_blocks.h"
#include "jit/passes/number_values.h"
#include "jit/passes/pack_floats.h"
#include "jit/passes/peel_loops.h"
#include "jit/passes/place_polls.h"
#include "jit/passes/predicate_loops.h"
#include "jit/passes/promote_slots.h"
#include "jit/passes/reduce_strength.h"
#include "jit/passes/remove_barriers.h"
#include "jit/passes/replace_allocations.h"
#include "jit/passes/rotate_loops.h"
#include "jit/passes/shorten_recurrences.h"
#include "jit/passes/simplify_flow.h"
#include "jit/passes/split_loops.h"
#include "jit/passes/split_merges.h"
#include "jit/passes/thread_jumps.h"
#include "jit/passes/unroll_loops.h"
#include "jit/passes/vectorize_loops.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

namespace {

// After importing or copying blocks.
void restore_ssa(const PassRunner& runner) {
  HUNCH_RUN_PASS(runner, promote_slots);
  HUNCH_RUN_PASS(runner, simplify_flow);
}

// Returns whether that let the flow be simplified.
bool remove_redundancy(const PassRunner& runner) {
  bool changed = HUNCH_RUN_PASS(runner, number_values);
  changed |= HUNCH_RUN_PASS(runner, apply_facts);
  changed |= HUNCH_RUN_PASS(runner, eliminate_dead_code, Edges::Kept);
  return changed && HUNCH_RUN_PASS(runner, simplify_flow);
}

// A dead path may have held the only use of a slot's address, or the only call between two loads.
bool follow_up_dead_paths(const PassRunner& runner) {
  bool changed = HUNCH_RUN_PASS(runner, promote_slots);
  changed |= HUNCH_RUN_PASS(runner, number_values);
  changed |= HUNCH_RUN_PASS(runner, eliminate_dead_code, Edges::Kept);
  if (changed) HUNCH_RUN_PASS(runner, simplify_flow);
  return changed;
}

void clean_up(const PassRunner& runner) {
  restore_ssa(runner);
  if (remove_redundancy(runner)) follow_up_dead_paths(runner);
  HUNCH_RUN_PASS(runner, estimate_weights);
}

// Returns whether the graph changed, and so needs cleaning up.
bool reshape_objects(const PassRunner& runner) {
  const bool changed = HUNCH_RUN_PASS(runner, replace_allocations);
  if (HUNCH_RUN_PASS(runner, split_merges) || changed) return true;
  // Once an iterator's fields are values, these two let the one that it reads go as well.
  return HUNCH_RUN_PASS(runner, extract_first_trips) || HUNCH_RUN_PASS(runner, flag_optional_objects);
}

bool reshape(const PassRunner& runner) {
  for (int round = 0; round < tuning::max_reshaping_rounds; round++) {
    if (!reshape_objects(runner) && !HUNCH_RUN_PASS(runner, thread_jumps) && !HUNCH_RUN_PASS(runner, flatten_loops))
      return round > 0;
    clean_up(runner);
  }
  return true;
}

void optimize_loops(const PassRunner& runner) {
  // Bounds checks are easiest to prove while a loop still tests at its top, so inversion waits for this.
  if (HUNCH_RUN_PASS(runner, split_loops)) simplify(runner);
  if (HUNCH_RUN_PASS(runner, rotate_loops)) clean_up(runner);
  if (HUNCH_RUN_PASS(runner, vectorize_loops)) clean_up(runner);
  if (HUNCH_RUN_PASS(runner, invert_loops)) clean_up(runner);
  // Hoisting costs no code, so it has the first try.
  if (!HUNCH_RUN_PASS(runner, hoist_invariants)) return;
  HUNCH_RUN_PASS(runner, simplify_flow);
  HUNCH_RUN_PASS(runner, peel_loops);
  clean_up(runner);
  // By now the lengths that a loop checks against are known in front of it.
  if (HUNCH_RUN_PASS(runner, predicate_loops)) clean_up(runner);
  HUNCH_RUN_PASS(runner, reduce_strength);
}

}  // namespace

// Most jumps to thread come from what inlined predicates return. Threading those first saves a second search for
// redundancy, and whatever else one would find waits for the next round.
bool simplify_for_inlining(const PassRunner& runner) {
  HUNCH_RUN_PASS(runner, remove_polls, Edges::Kept);
  restore_ssa(runner);
  HUNCH_RUN_PASS(runner, estimate_weights);
  const bool has_threaded = HUNCH_RUN_PASS(runner, thread_jumps);
  if (has_threaded) restore_ssa(runner);
  if (remove_redundancy(runner) || has_threaded) HUNCH_RUN_PASS(runner, estimate_weights);
  int round = 0;
  for (; round < tuning::max_reshaping_rounds && reshape_objects(runner); round++) clean_up(runner);
  return round > 0;
}

bool finish_simplifying(const PassRunner& runner) {
  const bool has_followed_up = follow_up_dead_paths(runner);
  if (has_followed_up) HUNCH_RUN_PASS(runner, estimate_weights);
  return reshape(runner) || has_followed_up;
}

void simplify(const PassRunner& runner) {
  HUNCH_RUN_PASS(runner, remove_polls, Edges::Kept);
  clean_up(runner);
  reshape(runner);
}

void optimize(const PassRunner& runner) {
  if (HUNCH_RUN_PASS(runner, expand_divisions)) {
    HUNCH_RUN_PASS(runner, number_values);
    HUNCH_RUN_PASS(runner, eliminate_dead_code, Edges::Kept);
  }
  const bool has_cycle = runner.flow.dominators().has_cycle();
  if (has_cycle) optimize_loops(runner);
  if (has_cycle && HUNCH_RUN_PASS(runner, shorten_recurrences))
    HUNCH_RUN_PASS(runner, eliminate_dead_code, Edges::Kept);
  // Branches tell the passes above more than selects do.
  if (HUNCH_RUN_PASS(runner, convert_to_selects)) {
    HUNCH_RUN_PASS(runner, simplify_flow);
    HUNCH_RUN_PASS(runner, eliminate_dead_code, Edges::Kept);
    HUNCH_RUN_PASS(runner, estimate_weights);
  }
  // Floats are easier to forward and to hoist one by one, so this comes late.
  if (HUNCH_RUN_PASS(runner, pack_floats)) clean_up(runner);
  HUNCH_RUN_PASS(runner, place_polls);
  // An unrolled loop no longer looks counted, so polls are placed first.
  if (has_cycle && HUNCH_RUN_PASS(runner, unroll_loops)) clean_up(runner);
  HUNCH_RUN_PASS(runner, eliminate_dead_stores);
  HUNCH_RUN_PASS(runner, remove_barriers);
  HUNCH_RUN_PASS(runner, lay_out_blocks);
}

}  // namespace hunch::jit
