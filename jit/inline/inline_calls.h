#pragma once

#include <vector>

#include "jit/inline/guess.h"
#include "jit/passes/run_pass.h"

namespace hunch::jit {

// Devirtualises and inlines in rounds, simplifying the graph between them, so that what one round exposes (the class of
// a new enumerator, the target of a new delegate) is known in the next and need not be guessed. Within a round the
// hottest calls go first, until the graph has used up its budget. Adds the guesses that it makes to `guesses`.
//
// Needs `simplify_for_inlining`, and finishes that. Must run vm::without_managed_code.
void inline_calls(const PassRunner& runner, const GuessPolicy& policy, std::vector<Guess>& guesses);

}  // namespace hunch::jit
