#include "jit/passes/place_polls.h"

#include <utility>

#include "jit/analysis/loops.h"
#include "jit/passes/editing.h"
#include "jit/passes/loop_copying.h"
#include "jit/passes/loop_strips.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// Whether an exception in `block` runs a finally that does more than pass it on.
bool has_cleanup(const Block* block) {
  for (const Region* region = block->region; region; region = region->landing_pad->region) {
    const Block* pad = region->landing_pad;
    const bool has_work = !pad->successors.empty() || pad->contains(Call) || pad->contains(Store);
    if (region->kind == vm::ClauseKind::Finally && has_work) return true;
  }
  return false;
}

bool calls_out(const Block* block) { return block->contains(Call) || block->contains(SideExit); }

bool remove_polls_from(const Block* block) {
  bool changed = false;
  for (Instruction* instruction : *block) {
    if (!instruction->is(Poll) || (instruction->has_effect(effect::throws) && has_cleanup(block))) continue;
    remove(instruction);
    changed = true;
  }
  return changed;
}

void add_poll(Graph& graph, const Block* block) {
  if (!start_of_body(block)->is(Poll)) Builder(graph, start_of_body(block)).emit(Poll, ValueType::Void);
}

// A method that never returns keeps its own poll, so a call of one needs none.
bool may_recurse(const Block* block) {
  for (const Instruction* call : *block) {
    if (is_managed_call(call) && !call->has(Flag::NeverReturns)) return true;
  }
  return false;
}

bool relieve_entry(Graph& graph) {
  if (std::ranges::none_of(graph.blocks, has_managed_call)) return remove_polls_from(graph.entry());
  if (std::ranges::none_of(graph.blocks, [](const Block* block) { return block->last->is(Return); })) return false;
  std::vector<const Block*> callers;
  float weight = 0;
  for (const Block* block : graph.blocks) {
    if (!may_recurse(block)) continue;
    callers.push_back(block);
    weight += block->weight;
    if (block->region || callers.size() > tuning::max_blocks_polled_for_entry ||
        weight > tuning::max_weight_polled_for_entry) {
      return false;
    }
  }
  if (!remove_polls_from(graph.entry())) return false;
  for (const Block* block : callers) add_poll(graph, block);
  return true;
}

struct Way {
  Block* from;
  size_t successor_index;
};

void poll_on(Graph& graph, Way way) {
  const float weight = way.from->weight * way.from->successors[way.successor_index].probability;
  Block* block = way.from->last->is(Jump) ? way.from : split_edge(graph, way.from, way.successor_index);
  block->weight = weight;
  Builder(graph, block->last).emit(Poll, ValueType::Void);
}

void poll_on_way_round(Graph& graph, const Loop& loop) {
  for (Block* latch : loop.blocks) {
    for (size_t i = 0; i < latch->successors.size(); i++) {
      if (latch->successor(i) == loop.header) poll_on(graph, {latch, i});
    }
  }
}

// Edges such that each trip of the loop around `inner` takes one of them or enters `inner`. Nothing if it lies too deep
// in that loop, or if an exception could lead past them.
std::optional<std::vector<Way>> find_ways_past(const Loop& inner, const Loops& loops) {
  const Loop& outer = *inner.parent;
  std::vector<Block*> approach = {outer.header};
  const auto is_approach = [&](const Block* block) { return std::ranges::count(approach, block) != 0; };
  for (std::vector<Block*> pending = entries_of(inner, loops); !pending.empty();) {
    Block* block = pending.back();
    pending.pop_back();
    if (is_approach(block)) continue;
    if (approach.size() == tuning::max_blocks_before_shared_poll) return std::nullopt;
    approach.push_back(block);
    pending.insert(pending.end(), block->predecessors.begin(), block->predecessors.end());
  }
  std::vector<Way> ways;
  for (Block* block : approach) {
    if (block->region && loops.contains(outer, block->region->landing_pad)) return std::nullopt;
    for (size_t i = 0; i < block->successors.size(); i++) {
      const Block* next = block->successor(i);
      const bool goes_on = next == inner.header || (next != outer.header && is_approach(next));
      if (!goes_on && loops.contains(outer, next)) ways.push_back({block, i});
    }
  }
  return ways;
}

struct Strips {
  CountedLoop counted;
  int64_t trips;
};

// Returns false if the loop needs a poll on every trip.
bool keep_polls_out_of(Graph& graph, const Loop& loop, const Loops& loops, const Dominators& dominators,
                       std::vector<Strips>& strips) {
  const auto is_usual_call = [&](const Block* block) {
    return block->weight >= loop.header->weight * tuning::max_call_share_for_strips && calls_out(block);
  };
  const auto is_plain_entry = [&](const Block* predecessor) {
    return loops.contains(loop, predecessor) || dominators.position(predecessor) < dominators.position(loop.header);
  };
  if (!loop.is_innermost || std::any_of(loop.blocks.begin(), loop.blocks.end(), is_usual_call) ||
      !std::all_of(loop.header->predecessors.begin(), loop.header->predecessors.end(), is_plain_entry)) {
    return false;
  }
  const std::optional<CountedLoop> counted = as_counted(loop, loops);
  if (!counted || !ends_at_limit(*counted, loops, dominators)) return false;
  const auto size = static_cast<int64_t>(count_instructions(loop.blocks));
  const int64_t trips = tuning::instructions_per_strip / size;
  if (!ends_within(*counted, trips)) {
    if (size > tuning::max_size_for_strips || !(trips_of(loop, loops) >= tuning::min_trips_for_strips)) return false;
    strips.push_back({*counted, trips});
  }
  for (const Block* block : loop.blocks) {
    if (calls_out(block)) add_poll(graph, block);
  }
  return true;
}

}  // namespace

bool remove_polls(Graph& graph) {
  bool changed = false;
  for (const Block* block : std::span(graph.blocks).subspan(1)) changed |= remove_polls_from(block);
  // Inlined methods may have brought more to the entry.
  bool is_first = true;
  for (Instruction* instruction : *graph.entry()) {
    if (!instruction->is(Poll) || std::exchange(is_first, false)) continue;
    remove(instruction);
    changed = true;
  }
  return changed;
}

bool place_polls(Graph& graph) {
  bool changed = relieve_entry(graph);
  const bool has_kept_polls = std::any_of(graph.blocks.begin() + 1, graph.blocks.end(),
                                          [](const Block* block) { return block->contains(Poll); });
  const Dominators dominators(graph);
  const Loops loops(graph, dominators);
  std::vector<Strips> strips;
  std::vector<const Loop*> seldom_repeated;
  std::vector<const Block*> polled;
  for (const Block* block : dominators.order()) {
    if (!starts_cycle(block, dominators)) continue;
    const Loop* loop = loops.loop_headed_by(block);
    const auto polls_every_trip = [&](const Block* part) {
      return part->contains(Poll) && runs_every_trip(part, *loop, dominators);
    };
    if (loop && has_kept_polls && std::ranges::any_of(loop->blocks, polls_every_trip)) continue;
    changed = true;
    if (loop && keep_polls_out_of(graph, *loop, loops, dominators, strips)) continue;
    if (loop && loop->is_innermost && trips_of(*loop, loops) < tuning::max_trips_for_late_poll) {
      seldom_repeated.push_back(loop);
    } else {
      polled.push_back(block);
    }
  }
  std::vector<Way> ways_past;
  std::vector<const Loop*> polled_late;
  for (const Loop* loop : seldom_repeated) {
    const auto outer = std::ranges::find(polled, loop->parent ? loop->parent->header : nullptr);
    // A poll on an edge costs a jump too, and that is what sharing saves on the trips that go round.
    const bool would_gain = outer != polled.end() && loop->header->weight > (*outer)->weight;
    if (const auto ways = would_gain ? find_ways_past(*loop, loops) : std::nullopt) {
      *outer = loop->header;
      ways_past.insert(ways_past.end(), ways->begin(), ways->end());
    } else {
      polled_late.push_back(loop);
    }
  }
  for (const Block* block : polled) add_poll(graph, block);
  for (const Way way : ways_past) poll_on(graph, way);
  for (const Loop* loop : polled_late) poll_on_way_round(graph, *loop);
  for (const auto& [counted, trips] : strips) mine_strips(graph, counted, trips);
  if (!strips.empty() || !seldom_repeated.empty()) remove_unreachable_blocks(graph);  // For the order of the blocks.
  return changed;
}

}  // namespace hunch::jit
