#include "jit/passes/thread_jumps.h"

#include "jit/analysis/facts.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// The predecessors of `block` from which its branch has that outcome. With none, one that gets a branch of its own.
struct Thread {
  Block* block;
  std::optional<bool> outcome;
  std::vector<Block*> sources;
};

// What `value` is when `block` is entered by its `index`th edge, or null if that takes running the block.
Instruction* value_on_entry(Graph& graph, Instruction* value, const Block* block, size_t index) {
  if (value->block != block) return value;
  if (value->is(Phi)) return value->operand(index);
  if (!value->is(Narrow) && !value->is(TypeOf)) return nullptr;
  Instruction* operand = value_on_entry(graph, value->operand(0), block, index);
  if (!operand) return nullptr;
  if (value->is(Narrow)) return range_of(value->scalar).contains(range_of(operand)) ? operand : nullptr;
  vm::Type* type = exact_class_of(operand);
  return type ? graph.type_constant(type) : nullptr;
}

std::optional<bool> outcome_from(Graph& graph, const Block* block, size_t index, const Dominators& dominators) {
  const Instruction* branch = block->last;
  const Relation question = {branch->condition, value_on_entry(graph, branch->operand(0), block, index),
                             value_on_entry(graph, branch->operand(1), block, index)};
  if (!question.left || !question.right) return std::nullopt;
  if (const std::optional<bool> outcome = decide(question.condition, question.left, question.right)) return outcome;

  const Block* to = block;
  const Block* from = block->predecessors[index];
  for (int searched = 0; searched < tuning::max_blocks_searched_for_branch; searched++) {
    if (const std::optional<Relation> known = relation_on_edge(from, to);
        known && (searched == 0 || to->predecessors.size() == 1)) {
      if (const std::optional<bool> outcome = known->answer(question)) return outcome;
    }
    if (from == dominators.parent(block)) break;
    to = from;
    from = dominators.parent(from);
  }
  return std::nullopt;
}

// Whether the branch tests a truth value that comes, by a usual edge, straight from a comparison.
bool tests_comparison(Graph& graph, const Block* block, size_t index) {
  const Instruction* branch = block->last;
  const Instruction* tested = value_on_entry(graph, branch->operand(0), block, index);
  return branch->operand(1)->is_integer(0) && tested && tested != branch->operand(0) && tested->is(Compare) &&
         block->predecessors[index]->weight >= tuning::min_threaded_share * block->weight;
}

bool is_small_join(Block* block) {
  return block->predecessors.size() > 1 && block->last->is(Branch) &&
         count_instructions({&block, 1}) <= tuning::max_threaded_block_size;
}

std::vector<Thread> find_threads(Graph& graph, const Dominators& dominators) {
  std::vector<Thread> threads;
  size_t copied = 0;
  for (Block* block : dominators.order()) {
    if (!is_small_join(block) || starts_cycle(block, dominators)) continue;
    const size_t old_count = threads.size();
    Thread by_outcome[] = {{block, false}, {block, true}};
    for (size_t i = 0; i < block->predecessors.size(); i++) {
      if (const std::optional<bool> outcome = outcome_from(graph, block, i, dominators)) {
        by_outcome[*outcome].sources.push_back(block->predecessors[i]);
      } else if (tests_comparison(graph, block, i)) {
        threads.push_back({block, std::nullopt, {block->predecessors[i]}});
      }
    }
    for (Thread& thread : by_outcome) {
      if (!thread.sources.empty()) threads.push_back(std::move(thread));
    }
    for (const Instruction* part = block->first; part; part = part->next) copied += threads.size() - old_count;
    if (copied <= tuning::threading_budget) continue;
    threads.resize(old_count);
    break;
  }
  return threads;
}

}  // namespace

bool thread_jumps(Graph& graph, ControlFlow& flow) {
  const std::vector<Thread> threads = find_threads(graph, flow.dominators());
  if (threads.empty()) return false;
  std::vector<Block*> blocks;
  for (const Thread& thread : threads) blocks.push_back(thread.block);
  isolate_blocks(graph, blocks);
  // Later blocks go first, so that a copy of an earlier one inherits the edges that were threaded.
  for (auto thread = threads.rbegin(); thread != threads.rend(); ++thread) {
    const BlockCopies copies(graph, {&thread->block, 1});
    for (Block* source : thread->sources) copies.enter(source, thread->block);
    if (thread->outcome) keep_only_successor(copies.copy_of(thread->block), *thread->outcome ? 0 : 1);
  }
  flow.note_change();
  return true;
}

}  // namespace hunch::jit
