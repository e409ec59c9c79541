#include "jit/exits/loop_exits.h"

#include <algorithm>

#include "jit/analysis/loops.h"
#include "jit/exits/choose_exits.h"
#include "jit/exits/cut_exits.h"
#include "jit/ir/builder.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/output.h"
#include "vm/jit_interface/profiles.h"

namespace hunch::jit {

using enum Opcode;

namespace {

std::vector<Instruction*> find_all(const Graph& graph, Opcode opcode) {
  std::vector<Instruction*> found;
  for (const Block* block : graph.blocks) {
    for (Instruction* instruction : *block) {
      if (instruction->is(opcode)) found.push_back(instruction);
    }
  }
  return found;
}

std::vector<Instruction*> choose_counts(const Graph& graph, std::vector<Instruction*> counts, float least_loop_weight) {
  const Loops loops(graph, Dominators(graph));
  const auto loop_weight = [&](const Instruction* count) {
    const Loop* loop = loops.loop_of(count->block);
    return loop ? loop->header->weight : -1;
  };
  std::erase_if(counts, [&](const Instruction* count) { return loop_weight(count) < least_loop_weight; });
  std::ranges::stable_sort(counts, std::greater<>(), loop_weight);
  counts.resize(counts.empty() || !can_have_exits(graph) ? 0 : std::min(counts.size(), tuning::max_side_exits));
  return counts;
}

// Both ways lead to what follows, until the first is cut.
ExitChoice branch_on(Graph& graph, Instruction* count) {
  Block* block = count->block;
  Block* rest = graph.split_after(count);
  Block* way_out = graph.add_block(block->region);
  count->type = ValueType::I32;
  Builder builder(graph);
  builder.origin = count->origin;
  builder.move_to(block);
  builder.branch(Condition::NotEqual, count, graph.i32(0), way_out, rest, 1 - tuning::most_certain);
  builder.move_to(way_out);
  builder.jump(rest);
  return {block, 0, ExitReason::Loop};
}

// A counter leads to one exit, and copies of a guess have shared theirs so far.
vm::MissCounter* own_counter(const Instruction* count, const vm::MethodMemory& memory) {
  auto* counter = reinterpret_cast<vm::MissCounter*>(count->immediate);
  if (!counter) return memory.make<vm::MissCounter>();
  return counter->loop_exit ? memory.make<vm::MissCounter>(counter->compiled.load(), counter->profile) : counter;
}

// Leaves a CountMiss that yields nothing, or none at all.
void renew(Graph& graph, Instruction* count, bool stays, int64_t counter) {
  if (stays) Builder(graph, count).emit_with_immediate(CountMiss, ValueType::Void, {count->operand(0)}, counter);
  replace(count, graph.i32(0));
}

const Instruction* count_before_exit(const Graph& graph, uint32_t number) {
  const Block* block = *std::ranges::find_if(graph.blocks, [&](const Block* way_out) {
    return way_out->is_side_exit() && !way_out->successors.empty() && way_out->last->previous->immediate == number;
  });
  while (!block->last->is(Branch)) block = block->predecessors[0];
  return block->last->operand(0);
}

bool is_at(const Instruction* instruction, std::span<const Origin> sites) {
  return std::ranges::any_of(sites, [&](Origin site) {
    return site.frame == instruction->origin.frame && site.il_offset == instruction->origin.il_offset;
  });
}

void expect_misses(const Instruction* guard) {
  const Symbol expected = guard->operand(1)->symbol;
  if (expected != Symbol::Type && expected != Symbol::Method) return;
  ArenaVector<Edge>& edges = guard->block->successors;
  const size_t hit = guard->condition == Condition::Equal ? 0 : 1;
  edges[hit].probability = std::min(edges[hit].probability, tuning::stale_guard_probability);
  edges[1 - hit].probability = 1 - edges[hit].probability;
}

}  // namespace

bool place_loop_exits(Graph& graph, const Unit& unit, float least_loop_weight) {
  const std::vector<Instruction*> counts = find_all(graph, CountMiss);
  if (counts.empty()) return false;
  const uint32_t depth = unit.exit ? unit.exit->depth + 1 : 0;
  std::vector<ExitChoice> choices;
  if (depth < tuning::max_exit_depth) {
    for (Instruction* count : choose_counts(graph, counts, least_loop_weight))
      choices.push_back(branch_on(graph, count));
  }
  const Exits exits = cut_exits(graph, choices);
  const vm::MethodMemory memory(unit.method);
  const std::span<const uint8_t> frozen_graph = memory.copy(exits.frozen_graph);
  for (const auto& [instruction, choice, unseen_count] : exits.list) {
    Instruction* count = choice.from->last->operand(0);
    vm::MissCounter* counter = own_counter(count, memory);
    counter->loop_exit = memory.make<vm::SideExit>(nullptr, unit.method, count->origin.plain_offset(),
                                                   static_cast<uint32_t>(instruction->immediate), frozen_graph, nullptr,
                                                   false, counter, depth);
    count->immediate = reinterpret_cast<int64_t>(counter);
    instruction->immediate = reinterpret_cast<int64_t>(counter->loop_exit);
  }
  for (Instruction* count : counts) {
    const auto* counter = reinterpret_cast<const vm::MissCounter*>(count->immediate);
    if (!counter || (count->type != ValueType::Void && !counter->loop_exit))
      renew(graph, count, counter != nullptr, count->immediate);
  }
  return !choices.empty();
}

void reopen_guesses(Graph& graph, const vm::SideExit& exit) {
  const std::vector<Instruction*> counts = find_all(graph, CountMiss);
  // The other calls on the same object are as stale, and so are copies of any of them.
  std::vector<Origin> stale;
  if (exit.misses) {
    const Instruction* key = count_before_exit(graph, exit.number)->operand(0);
    const auto source = [](const Instruction* value) { return value->is(TypeOf) ? value->operand(0) : value; };
    for (const Instruction* count : counts) {
      if (source(count->operand(0)) == source(key)) stale.push_back(count->origin);
    }
  }
  for (Instruction* count : counts) renew(graph, count, !is_at(count, stale), 0);
  for (const Instruction* guard : find_all(graph, Branch)) {
    if (is_at(guard, stale)) expect_misses(guard);
  }
  for (Instruction* call : find_all(graph, Call)) {
    if (call->call->kind == CallKind::Direct || call->call->kind >= CallKind::Leaf || !is_at(call, stale)) continue;
    CallSite& site = graph.edit_site(call);
    site.profile = &exit.misses->samples;
    site.is_settled = false;
  }
}

void drop_failed_assumptions(Graph& graph) {
  for (Instruction* assumption : find_all(graph, Assume)) {
    if (!vm::still_holds(reinterpret_cast<const vm::HierarchyFact*>(assumption->immediate)))
      replace(assumption, graph.i32(0));
  }
}

}  // namespace hunch::jit
