#include "jit/passes/split_merges.h"

#include "jit/analysis/liveness.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/duplication.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

struct Candidate {
  Instruction* phi;
  std::vector<Block*> sources;  // The predecessors that bring a new object.
  std::vector<Block*> users;
  float tests = 0;  // The weight of the tests of its class.
};

std::vector<Candidate> find_candidates(const Graph& graph) {
  std::vector<Candidate> candidates;
  for (const Block* block : graph.blocks) {
    if (block->weight < tuning::min_merge_weight) continue;
    for (Instruction* phi = block->first; phi->is(Phi); phi = phi->next) {
      Candidate candidate = {phi};
      for (size_t i = 0; i < phi->operand_count && candidate.sources.size() < tuning::max_merge_copies; i++) {
        Block* source = block->predecessors[i];
        if (phi->operand(i)->is(NewObject) &&
            weight_of_edges(source, block) >= block->weight * tuning::min_merge_share) {
          candidate.sources.push_back(source);
        }
      }
      if (!candidate.sources.empty()) candidates.push_back(std::move(candidate));
    }
  }
  return candidates;
}

bool tests_class(const Instruction* user) {
  return user->is(TypeOf) || user->is(Assume) || user->is(TryCast) ||
         (user->is(Call) && user->call->kind == CallKind::Virtual);
}

void find_users(const Graph& graph, std::vector<Candidate>& candidates) {
  std::vector<Candidate*> by_value(graph.instruction_id_limit());
  for (Candidate& candidate : candidates) by_value[candidate.phi->id] = &candidate;
  for (const Block* block : graph.blocks) {
    for (const Instruction* user : *block) {
      for (size_t i = 0; i < user->operand_count; i++) {
        Candidate* candidate = by_value[user->operand(i)->id];
        if (!candidate) continue;
        candidate->users.push_back(block_of_use(user, i));
        if (i == 0 && tests_class(user)) candidate->tests += block->weight;
      }
    }
  }
}

std::vector<Block*> blocks_to_copy(const Candidate& candidate, LiveRange& range) {
  Block* join = candidate.phi->block;
  range.restart();
  range.add_definition(join);
  for (Block* user : candidate.users) {
    if (user != join) range.add_use(user);
  }
  std::vector<Block*> blocks = {join};
  blocks.insert(blocks.end(), range.blocks().begin(), range.blocks().end());
  return blocks;
}

}  // namespace

bool split_merges(Graph& graph, ControlFlow& flow) {
  std::vector<Candidate> candidates = find_candidates(graph);
  if (candidates.empty() || count_instructions(graph.blocks) > tuning::max_graph_size_to_split_merges) return false;
  find_users(graph, candidates);
  std::sort(candidates.begin(), candidates.end(),
            [](const Candidate& a, const Candidate& b) { return a.tests > b.tests; });
  const Dominators& dominators = flow.dominators();
  LiveRange range(graph, dominators);
  for (const Candidate& candidate : candidates) {
    Block* join = candidate.phi->block;
    if (candidate.tests < join->weight / 2 || starts_cycle(join, dominators)) continue;
    const std::vector<Block*> blocks = blocks_to_copy(candidate, range);
    if (count_instructions(blocks) > tuning::max_merge_range_size) continue;
    isolate_blocks(graph, blocks);
    for (Block* source : candidate.sources) BlockCopies(graph, blocks).enter(source, join);
    flow.note_change();
    return true;
  }
  return false;
}

}  // namespace hunch::jit
