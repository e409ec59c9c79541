#pragma once

#include "jit/analysis/invariance.h"
#include "jit/analysis/loops.h"

// What the passes that copy whole loops have in common.
namespace hunch::jit {

// The innermost loops that are small enough, and make enough trips, to repay a copy. The hottest come first, and the
// list stops before the copies would make the method too large.
std::vector<const Loop*> loops_worth_copying(const Loops& loops);

// `isolate_blocks` for all of their blocks.
void isolate_loops(Graph& graph, std::span<const Loop* const> loops);

// Puts a copy of an isolated loop's body in front of it.
void peel_first_trip(Graph& graph, const Loop& loop, const Loops& loops);

// Whether `instruction` is a load, a check or a guard whose repetition a loop could be spared.
bool is_invariant_work(const Instruction* instruction, const Invariance& invariance);

// How many trips a loop makes each time that it is entered.
float trips_of(const Loop& loop, const Loops& loops);

// The predecessors of a loop's header that lie outside it.
std::vector<Block*> entries_of(const Loop& loop, const Loops& loops);

}  // namespace hunch::jit
