#include "jit/passes/count_down_loops.h"

#include <algorithm>
#include <list>

#include "jit/analysis/hot_loops.h"
#include "jit/analysis/induction.h"
#include "jit/passes/editing.h"

namespace hunch::jit {

using enum Opcode;

namespace {

struct Use {
  Instruction* user;
  size_t index;
  size_t stage;
};

// An unrolled loop has a stage for each copy of its body, which ends by testing the counter plus 1, 2 and so on.
struct Countdown {
  HotLoop hot;
  Instruction* start;
  Instruction* limit;
  std::vector<Instruction*> stages;  // The phi, and then each sum that is tested.
  std::vector<Use> uses;             // The others.
};

// Whether the block ends by staying in the loop if the next stage is below the limit.
bool ends_stage(const Block* block, const Countdown& countdown, const Loops& loops) {
  const Instruction* test = block->last;
  const Instruction* sum = test->previous;
  if (!test->is(Branch) || test->operand(0) != sum || test->operand(1) != countdown.limit) return false;
  if (test->condition != Condition::Less && test->condition != Condition::GreaterEqual) return false;
  return sum->is(Add) && sum->operand(0) == countdown.stages[0] &&
         sum->operand(1)->is_integer(std::ssize(countdown.stages)) &&
         loops.is_exit(block, block->successor(test->condition == Condition::Less ? 1 : 0));
}

std::optional<Countdown> find_stages(const HotLoop& hot, const Loops& loops, const Dominators& dominators) {
  const std::optional<CountedLoop> counted = as_counted(*hot.loop, loops);
  if (!counted || !counted->is_simple()) return std::nullopt;
  Countdown countdown{hot, counted->counter.start, counted->limit(), {counted->counter.phi}};
  for (const Block* block : hot.loop->blocks) {
    if (ends_stage(block, countdown, loops) && runs_every_trip(block, *hot.loop, dominators))
      countdown.stages.push_back(block->last->previous);
  }
  const Instruction* next_trip = counted->counter.phi->operand(hot.loop->header->index_of_predecessor(counted->latch));
  return countdown.stages.back() == next_trip ? std::optional(countdown) : std::nullopt;
}

void find_uses(const Graph& graph, std::list<Countdown>& countdowns) {
  std::vector<std::pair<Countdown*, size_t>> stage_of(graph.instruction_id_limit());
  for (Countdown& countdown : countdowns) {
    for (size_t stage = 0; stage < countdown.stages.size(); stage++)
      stage_of[countdown.stages[stage]->id] = {&countdown, stage};
  }
  for (const Block* block : graph.blocks) {
    for (Instruction* user : *block) {
      for (size_t i = 0; i < user->operand_count; i++) {
        const auto [countdown, stage] = stage_of[user->operand(i)->id];
        if (!countdown || stage_of[user->id].first == countdown) continue;
        const bool is_own_test = stage != 0 && user == user->operand(i)->next;
        if (!is_own_test) countdown->uses.push_back({user, i, stage});
      }
    }
  }
}

bool is_rare(const Use& use, const HotLoop& hot, const Loops& loops) {
  const Block* block = use.user->block;
  if (!use.user->is(Phi)) return !loops.contains(*hot.loop, block) || !hot.is_frequent(block);
  const Block* from = block->predecessors[use.index];
  if (std::count(block->predecessors.begin(), block->predecessors.end(), from) != 1) return false;
  return !loops.contains(*hot.loop, block) || !hot.is_frequent(from);
}

// In front of what a use's value must be worked out.
Instruction* position_for(Graph& graph, const Use& use) {
  if (!use.user->is(Phi)) return use.user;
  Block* to = use.user->block;
  Block* from = to->predecessors[use.index];
  if (from->successors.size() == 1) return from->last;
  const Edge* edge = std::ranges::find(from->successors, to, &Edge::target);
  Block* middle = split_edge(graph, from, edge - from->successors.begin());
  middle->weight = from->weight * edge->probability;
  return middle->last;
}

// Each stage becomes the limit less itself less 1, in 64 bits. Only the first sum can wrap, and it does so here too.
void count_down(Graph& graph, const Countdown& countdown) {
  Block* header = countdown.hot.loop->header;
  Builder before(graph, countdown.hot.entry->last);
  Instruction* first = before.binary(Sub, before.widen(countdown.limit),
                                     before.widen(before.binary(Add, countdown.start, graph.i32(1))));
  std::vector<Instruction*> left = {graph.make(Phi, ValueType::I64, {first, first})};
  left[0]->origin = countdown.stages[0]->origin;
  header->insert(left[0], header->first);
  for (const Instruction* sum : std::span(countdown.stages).subspan(1)) {
    // Without the builder, which would count each from the phi.
    Instruction* test = sum->next;
    left.push_back(graph.make(Add, ValueType::I64, {left.back(), graph.i64(-1)}));
    left.back()->origin = sum->origin;
    test->block->insert(left.back(), test);
    test->set_operand(0, left.back());
    test->set_operand(1, graph.i64(0));
    test->condition = negate(test->condition, ValueType::I64);
  }
  left[0]->set_operand(1 - header->index_of_predecessor(countdown.hot.entry), left.back());

  for (const Use& use : countdown.uses) {
    Instruction* position = position_for(graph, use);
    Instruction* low_bits = graph.make(Truncate, ValueType::I32, {left[use.stage]});
    low_bits->origin = position->origin;
    position->block->insert(low_bits, position);
    Builder builder(graph, position);
    use.user->set_operand(use.index,
                          builder.binary(Add, countdown.limit, builder.emit(Not, ValueType::I32, {low_bits})));
  }
}

}  // namespace

bool count_down_loops(Graph& graph) {
  const Dominators dominators(graph);
  const Loops loops(graph, dominators);
  std::list<Countdown> countdowns;
  for (const HotLoop& hot : find_hot_loops(loops)) {
    if (const std::optional<Countdown> countdown = find_stages(hot, loops, dominators))
      countdowns.push_back(*countdown);
  }
  if (countdowns.empty()) return false;
  find_uses(graph, countdowns);
  // A loop that starts from another's counter, or ends at it, would hold on to that.
  const auto is_stage = [&](const Instruction* value) {
    return std::ranges::any_of(countdowns, [&](const Countdown& other) {
      return std::ranges::find(other.stages, value) != other.stages.end();
    });
  };
  countdowns.remove_if([&](const Countdown& countdown) {
    return is_stage(countdown.start) || is_stage(countdown.limit) ||
           !std::ranges::all_of(countdown.uses, [&](const Use& use) { return is_rare(use, countdown.hot, loops); });
  });
  for (const Countdown& countdown : countdowns) count_down(graph, countdown);
  return !countdowns.empty();
}

}  // namespace hunch::jit
