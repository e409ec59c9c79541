#include "jit/passes/predicate_loops.h"

#include "jit/analysis/induction.h"
#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"
#include "jit/passes/loop_copying.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;
using enum Condition;

namespace {

class Predicator {
 public:
  Predicator(Graph& graph, const CountedLoop& counted, const Loops& loops)
      : graph_(graph), counted_(counted), loops_(loops), builder_(graph) {}

  const Loop& loop() const { return *counted_.loop; }

  bool plan() {
    const Condition condition = counted_.stays.condition;
    const bool counts_to_limit = counted_.counter.step > 0
                                     ? condition == Less || condition == LessEqual || condition == Below
                                     : condition == Greater || condition == GreaterEqual;
    if (!counts_to_limit || trips_of(loop(), loops_) < tuning::min_trips_to_predicate) return false;
    for (const Block* block : loop().blocks) {
      if (block->weight < loop().header->weight / 2) continue;
      for (Instruction* check : *block) {
        if (checks_.size() < tuning::max_predicated_checks && is_range_check(check) &&
            is_invariant(check->operand(1)) && is_linear(check->operand(0), counted_, loops_)) {
          checks_.push_back(check);
        }
      }
    }
    return checks_.size() * tuning::predicated_size_per_check >= count_instructions(loop().blocks);
  }

  void add_tests() {
    Block* header = loop().header;
    Block* first_test = graph_.add_block(nullptr);
    slow_entry_ = graph_.add_block(nullptr);
    builder_.origin = header->first->origin;
    builder_.move_to(first_test);
    Instruction* first = builder_.widen(counted_.counter.start);
    Instruction* last = find_last_value(first);
    for (const Instruction* check : checks_) {
      Instruction* length = builder_.widen(check->operand(1), Flag::Unsigned);
      for (Instruction* counter : {first, last}) require(Below, evaluate(check->operand(0), counter), length);
    }

    const size_t way_in = header->index_of_predecessor(counted_.entry);
    builder_.emit(Jump, ValueType::Void);
    builder_.block()->successors.push_back(graph_.arena, {header, 1});
    header->predecessors[way_in] = builder_.block();
    for (Edge& edge : counted_.entry->successors) {
      if (edge.target == header) edge.target = first_test;
    }
    first_test->predecessors.push_back(graph_.arena, counted_.entry);
    builder_.move_to(slow_entry_);
    builder_.jump(header);
    for (Instruction* phi = header->first; phi->is(Phi); phi = phi->next)
      graph_.append_operand(phi, phi->operand(way_in));
  }

  // The loop's blocks have been isolated.
  void remove_checks() {
    const BlockCopies copies(graph_, loop().blocks);
    copies.enter(slow_entry_, loop().header);
    for (Block* block : loop().blocks) copies.copy_of(block)->is_cold = true;
    for (Instruction* check : checks_) {
      if (check->is(BoundsCheck)) {
        remove(check);
      } else {
        settle(graph_, check, check->condition == Below);
      }
    }
  }

 private:
  // List<T> and others test their own bounds, and throw.
  static bool is_range_check(const Instruction* check) {
    if (check->is(Branch) && (check->condition == Below || check->condition == AboveEqual)) {
      if (check->block->successors[check->condition == Below ? 1 : 0].probability != 0) return false;
    } else if (!check->is(BoundsCheck)) {
      return false;
    }
    return check->operand(0)->type == ValueType::I32;
  }

  bool is_invariant(const Instruction* value) const { return is_defined_outside(value, loop(), loops_); }

  Instruction* evaluate(Instruction* index, Instruction* counter) {
    if (index == counted_.counter.phi) return counter;
    if (is_invariant(index)) return builder_.widen(index);
    if (index->is(ShiftLeft))
      return builder_.binary(ShiftLeft, counter, builder_.binary(And, index->operand(1), graph_.i32(31)));
    Instruction* left = evaluate(index->operand(0), counter);
    return builder_.binary(index->opcode, left, evaluate(index->operand(1), counter));
  }

  void require(Condition condition, Instruction* left, Instruction* right) {
    Block* next = graph_.add_block(nullptr);
    builder_.branch(condition, left, right, next, slow_entry_, tuning::predicate_probability);
    builder_.move_to(next);
  }

  // Or a value beyond it, if the step is not a power of two.
  Instruction* find_last_value(Instruction* first) {
    const int64_t step = counted_.counter.step;
    const bool is_strict = counted_.stays.condition != LessEqual && counted_.stays.condition != GreaterEqual;
    Instruction* last = builder_.binary(Sub, builder_.widen(counted_.limit()),
                                        graph_.i64(!is_strict ? 0
                                                   : step > 0 ? 1
                                                              : -1));
    if (counted_.stays.condition == Below) require(GreaterEqual, first, graph_.i64(0));
    require(step > 0 ? LessEqual : GreaterEqual, first, last);
    if (step > 1 && std::has_single_bit(static_cast<uint64_t>(step))) {
      last = builder_.binary(Add, first, builder_.binary(And, builder_.binary(Sub, last, first), graph_.i64(-step)));
    }
    // The step after the last must not wrap round and pass the loop's test.
    if (!is_strict || std::abs(step) > 1)
      require(step > 0 ? LessEqual : GreaterEqual, last, graph_.i64((step > 0 ? INT32_MAX : INT32_MIN) - step));
    return last;
  }

  Graph& graph_;
  CountedLoop counted_;
  const Loops& loops_;
  Builder builder_;
  std::vector<Instruction*> checks_;
  Block* slow_entry_ = nullptr;
};

}  // namespace

bool predicate_loops(Graph& graph) {
  const Loops loops(graph, Dominators(graph));
  std::vector<Predicator> plans;
  std::vector<Block*> blocks;
  for (const Loop* loop : loops_worth_copying(loops)) {
    const std::optional<CountedLoop> counted = as_counted(*loop, loops);
    if (!counted || !counted->is_simple()) continue;
    Predicator predicator(graph, *counted, loops);
    if (!predicator.plan()) continue;
    predicator.add_tests();
    blocks.insert(blocks.end(), loop->blocks.begin(), loop->blocks.end());
    plans.push_back(std::move(predicator));
  }
  if (plans.empty()) return false;
  isolate_blocks(graph, blocks);
  for (Predicator& predicator : plans) predicator.remove_checks();
  return true;
}

}  // namespace hunch::jit
