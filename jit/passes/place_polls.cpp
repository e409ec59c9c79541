#include "jit/passes/place_polls.h"

#include <utility>

#include "jit/analysis/facts.h"
#include "jit/analysis/loops.h"
#include "jit/passes/editing.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// A block that runs on more of the trips than this is not rare.
constexpr float max_rare_share = 0.5F;

// Whether an exception in `block` runs a finally that does more than pass it on.
bool has_cleanup(const Block* block) {
  for (const Region* region = block->region; region; region = region->landing_pad->region) {
    const Block* pad = region->landing_pad;
    const bool has_work = !pad->successors.empty() || pad->contains(Call) || pad->contains(Store);
    if (region->kind == vm::ClauseKind::Finally && has_work) return true;
  }
  return false;
}

// Native code can take any time too.
bool calls_out(const Block* block) {
  for (const Instruction* instruction : *block) {
    if (instruction->is(Call) && instruction->call->kind == CallKind::Native) return true;
  }
  return has_managed_call(block);
}

bool remove_polls_from(const Block* block) {
  bool changed = false;
  for (Instruction* instruction : *block) {
    if (!instruction->is(Poll) || (instruction->has_effect(effect::throws) && has_cleanup(block))) continue;
    remove(instruction);
    changed = true;
  }
  return changed;
}

// What each trip adds to `value`, if that is a counter of the loop or a constant away from one. Otherwise 0.
int64_t step_of(const Instruction* value, const Loop& loop, const Loops& loops) {
  if (value->is(Add) && value->operand(1)->is_integer()) value = value->operand(0);
  if (!value->is(Phi) || value->block != loop.header || value->type != ValueType::I32) return 0;
  int64_t step = 0;
  for (size_t i = 0; i < value->operand_count; i++) {
    if (!loops.contains(loop, loop.header->predecessors[i])) continue;
    const Instruction* next = value->operand(i);
    if (!next->is(Add) || next->operand(0) != value || !next->operand(1)->is_integer()) return 0;
    if (step != 0 && step != next->operand(1)->immediate) return 0;
    step = next->operand(1)->immediate;
  }
  return step;
}

// Whether a counter must sooner or later take a value that fails `test`. One with an odd step takes every value.
bool must_fail(const Relation& test, const Loop& loop, const Loops& loops) {
  const int64_t step = step_of(test.left, loop, loops);
  if (step == 0) return false;
  const Range limit = range_of(test.right);
  const int64_t stride = step % 2 != 0 ? 1 : std::abs(step);
  switch (test.condition) {
    case Condition::Less:
    case Condition::LessEqual: return limit.most - (test.condition == Condition::Less ? 1 : 0) + stride <= INT32_MAX;
    case Condition::Greater:
    case Condition::GreaterEqual:
      return limit.least + (test.condition == Condition::Greater ? 1 : 0) - stride >= INT32_MIN;
    case Condition::Below: return stride == 1 || limit.least >= 0;
    case Condition::BelowEqual: return limit.least >= 0;
    case Condition::NotEqual: return stride == 1 && (!test.right->block || !loops.contains(loop, test.right->block));
    default: return false;
  }
}

// Whether `value` is a pointer or a wide index that each trip moves by the same short distance.
bool advances(const Instruction* value, const Loop& loop, const Loops& loops) {
  constexpr int64_t longest_step = 1024;
  if (!value->is(Phi) || value->block != loop.header || value->type == ValueType::I32) return false;
  int64_t step = 0;
  for (size_t i = 0; i < value->operand_count; i++) {
    if (!loops.contains(loop, loop.header->predecessors[i])) continue;
    const Instruction* next = value->operand(i);
    const int64_t distance = next->is(Address) && !next->index()               ? next->immediate
                             : next->is(Add) && next->operand(1)->is_integer() ? next->operand(1)->immediate
                                                                               : 0;
    if (distance == 0 || next->operand(0) != value || (step != 0 && step != distance)) return false;
    step = distance;
  }
  return step >= -longest_step && step <= longest_step;
}

// Such an access must come to the end of its memory, which bounds a loop as well as a count does.
bool walks_memory(const Instruction* access, const Loop& loop, const Loops& loops) {
  if (!access->is(Load) && !access->is(Store)) return false;
  const auto stays = [&](const Instruction* value) {
    return !value || !value->block || !loops.contains(loop, value->block);
  };
  const Instruction* base = access->operand(0);
  const Instruction* index = access->index();
  return stays(index) ? advances(base, loop, loops) : stays(base) && advances(index, loop, loops);
}

bool is_counted(Graph& graph, const Loop& loop, const Loops& loops, const Dominators& dominators) {
  const auto bounds_trips = [&](const std::optional<Relation>& test) {
    return test && (must_fail(*test, loop, loops) || must_fail(test->mirrored(), loop, loops));
  };
  for (const Block* block : loop.blocks) {
    if (!runs_every_trip(block, loop, dominators)) continue;
    for (const Instruction* instruction : *block) {
      if (walks_memory(instruction, loop, loops)) return true;
      if (instruction->is(BoundsCheck) && !block->region && bounds_trips(relation_after(graph, instruction)))
        return true;
    }
    if (!block->last->is(Branch)) continue;
    const bool first_stays = loops.contains(loop, block->successor(0));
    if (first_stays == loops.contains(loop, block->successor(1))) continue;
    if (bounds_trips(relation_on_edge(block, block->successor(first_stays ? 0 : 1)))) return true;
  }
  return false;
}

void add_poll(Graph& graph, const Block* block) { Builder(graph, start_of_body(block)).emit(Poll, ValueType::Void); }

// Returns false if the loop needs a poll on every trip.
bool poll_rare_calls(Graph& graph, const Loop& loop, const Loops& loops, const Dominators& dominators) {
  const auto is_usual_call = [&](const Block* block) {
    return block->weight >= loop.header->weight * max_rare_share && calls_out(block);
  };
  const auto is_plain_entry = [&](const Block* predecessor) {
    return loops.contains(loop, predecessor) || dominators.position(predecessor) < dominators.position(loop.header);
  };
  if (!loop.is_innermost || std::any_of(loop.blocks.begin(), loop.blocks.end(), is_usual_call) ||
      !std::all_of(loop.header->predecessors.begin(), loop.header->predecessors.end(), is_plain_entry) ||
      !is_counted(graph, loop, loops, dominators)) {
    return false;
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
  bool changed =
      std::none_of(graph.blocks.begin(), graph.blocks.end(), has_managed_call) && remove_polls_from(graph.entry());
  const bool has_kept_polls = std::any_of(graph.blocks.begin() + 1, graph.blocks.end(),
                                          [](const Block* block) { return block->contains(Poll); });
  const Dominators dominators(graph);
  const Loops loops(graph, dominators);
  for (const Block* block : dominators.order()) {
    if (!starts_cycle(block, dominators)) continue;
    const Loop* loop = loops.loop_headed_by(block);
    const auto polls_every_trip = [&](const Block* part) {
      return part->contains(Poll) && runs_every_trip(part, *loop, dominators);
    };
    if (loop && has_kept_polls && std::ranges::any_of(loop->blocks, polls_every_trip)) continue;
    if (!loop || !poll_rare_calls(graph, *loop, loops, dominators)) add_poll(graph, block);
    changed = true;
  }
  return changed;
}

}  // namespace hunch::jit
