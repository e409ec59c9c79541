#include "jit/passes/hoist_invariants.h"

#include "jit/analysis/invariance.h"
#include "jit/analysis/loops.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// Gathers the entries of a loop in a new block, which is in no region.
Block* add_preheader(Graph& graph, const Loop& loop, const Loops& loops) {
  Block* header = loop.header;
  Block* preheader = graph.add_block(nullptr);
  for (const Instruction* phi = header->first; phi->is(Phi); phi = phi->next) {
    preheader->insert(graph.make(Phi, phi->type), nullptr);
    preheader->last->origin = phi->origin;
  }
  preheader->weight = 0;
  for (size_t i = header->predecessors.size(); i-- > 0;) {
    Block* entry = header->predecessors[i];
    if (loops.contains(loop, entry)) continue;
    size_t index = 0;
    while (entry->successor(index) != header) index++;
    preheader->weight += entry->weight * entry->successors[index].probability;
    redirect_edge(graph, entry, index, preheader);
  }
  Instruction* input = preheader->first;
  for (Instruction* phi = header->first; phi->is(Phi); phi = phi->next, input = input->next) {
    graph.append_operand(phi, input);
  }
  Builder builder(graph);
  builder.origin = header->first->origin;
  builder.move_to(preheader);
  builder.jump(header);
  return preheader;
}

// An address that no check has vetted may point outside its object, where the collector must not see it.
bool is_safe_anywhere(const Instruction* instruction) {
  if (instruction->is(Load)) {
    const Instruction* base = instruction->operand(0);
    return !instruction->index() && (base->is(SlotAddress) || (base->is_constant() && base->symbol == Symbol::Static));
  }
  return instruction->effects() == effect::pure && instruction->type != ValueType::Byref;
}

class Hoister {
 public:
  Hoister(const Loop& loop, const Loops& loops, const Aliasing& aliasing)
      : loop_(loop), loops_(loops), aliasing_(aliasing), writes_(writes_of(loop.blocks)) {}

  // The instructions to move, in order.
  std::vector<Instruction*> choose() {
    const float usual_weight = loop_.header->weight * tuning::min_share_to_hoist;
    // Calls spill what is hoisted, and a reload is no cheaper than arithmetic.
    const bool speculates = std::none_of(loop_.blocks.begin(), loop_.blocks.end(), [&](const Block* block) {
      return block->weight >= usual_weight && has_managed_call(block);
    });
    for (const Block* block : loop_.blocks) {
      if (block->weight < usual_weight || loops_.loop_of(block) != &loop_) continue;
      for (Instruction* instruction : *block) {
        const bool may_move = is_safe_anywhere(instruction) ? speculates : is_sure_to_run(instruction);
        if (may_move && is_invariant(instruction)) {
          chosen_.push_back(instruction);
        } else {
          has_passed_check_ |= instruction->has_effect(effect::throws | effect::terminates);
          has_passed_effect_ |= instruction->has_effect(effect::kept) && !instruction->is(Poll);
        }
      }
    }
    return std::move(chosen_);
  }

 private:
  bool is_sure_to_run(const Instruction* instruction) const {
    if (has_passed_check_) return false;
    return !instruction->has_effect(effect::throws) || (!has_passed_effect_ && !instruction->block->region);
  }

  bool is_invariant(const Instruction* instruction) const {
    if (instruction->has_effect(effect::unique)) return false;
    for (const Instruction* operand : instruction->operands()) {
      const bool is_inside = operand->block && loops_.contains(loop_, operand->block);
      if (is_inside && std::find(chosen_.begin(), chosen_.end(), operand) == chosen_.end()) return false;
    }
    return chosen_.size() < tuning::max_hoisted && survives(instruction, writes_, aliasing_);
  }

  const Loop& loop_;
  const Loops& loops_;
  const Aliasing& aliasing_;
  const Writes writes_;
  std::vector<Instruction*> chosen_;
  bool has_passed_check_ = false;
  bool has_passed_effect_ = false;
};

}  // namespace

bool hoist_invariants(Graph& graph) {
  std::vector<Block*> preheaders(graph.block_id_limit());
  {
    const Loops loops(graph, Dominators(graph));
    if (loops.empty()) return false;
    for (const Loop& loop : loops) preheaders[loop.header->id] = add_preheader(graph, loop, loops);
  }
  const Loops loops(graph, Dominators(graph));
  const Aliasing aliasing(graph);
  for (const Loop& loop : loops) {
    Block* preheader = loop.header->id < preheaders.size() ? preheaders[loop.header->id] : nullptr;
    if (!preheader) continue;
    for (Instruction* instruction : Hoister(loop, loops, aliasing).choose()) {
      remove(instruction);
      preheader->insert(instruction, preheader->last);
    }
  }
  return true;
}

}  // namespace hunch::jit
