#include "jit/passes/estimate_weights.h"

#include <algorithm>

#include "jit/analysis/loops.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

namespace {

class WeightEstimator {
 public:
  explicit WeightEstimator(const Graph& graph)
      : dominators_(graph),
        loops_(graph, dominators_),
        is_doomed_(graph.block_id_limit()),
        trips_(graph.block_id_limit(), 1),
        flow_(graph.block_id_limit()),
        retreating_(graph.block_id_limit()),
        repeated_(graph.block_id_limit()) {}

  void run() {
    const std::span<Block* const> order = dominators_.order();
    for (auto block = order.rbegin(); block != order.rend(); ++block) adjust_probabilities(*block);
    for (const Loop& loop : loops_)
      trips_[loop.header->id] = 1 / std::max(1 - spread(loop.blocks), 1 / tuning::max_trips);
    spread(order);
    repeat_irreducible_cycles(order);
    for (Block* block : order) block->weight = static_cast<float>(flow_[block->id]);
  }

 private:
  void adjust_probabilities(const Block* block) {
    const ArenaVector<Edge>& edges = block->successors;
    const auto is_doomed = [&](const Edge& edge) { return is_doomed_[edge.target->id] != 0; };
    is_doomed_[block->id] = !block->last->is(Opcode::Return) && std::all_of(edges.begin(), edges.end(), is_doomed);
    if (edges.size() == 2 && edges[0].probability == 0.5F) {
      const bool first_exits = loops_.is_exit(block, edges[0].target);
      if (first_exits != loops_.is_exit(block, edges[1].target)) {
        edges[first_exits ? 0 : 1].probability = tuning::unknown_exit_probability;
        edges[first_exits ? 1 : 0].probability = 1 - tuning::unknown_exit_probability;
      }
    }
    const auto counts = [&](const Edge& edge) { return is_doomed_[block->id] || !is_doomed(edge); };
    const auto count = static_cast<float>(std::count_if(edges.begin(), edges.end(), counts));
    float total = 0;
    for (const Edge& edge : edges) total += counts(edge) ? edge.probability : 0;
    for (Edge& edge : edges) edge.probability = !counts(edge) ? 0 : total > 0 ? edge.probability / total : 1 / count;
  }

  // A cycle with two ways in, such as a loop around an await or a yield, has no header to give trips to.
  void repeat_irreducible_cycles(std::span<Block* const> order) {
    size_t count = 0;
    for (size_t position = 0; position < order.size() && count < tuning::max_irreducible_cycles; position++) {
      const Block* top = order[position];
      const double arriving = retreating_[top->id];
      if (arriving == 0 || loops_.loop_headed_by(top)) continue;
      repeated_[top->id] = arriving / std::max(1 - spread(order.subspan(position)), 1 / tuning::max_trips);
      spread(order);
      count++;
    }
  }

  // Sends one unit of flow in at the first of `blocks`. Returns how much of it comes back there.
  double spread(std::span<Block* const> blocks) {
    for (const Block* block : blocks) {
      flow_[block->id] = repeated_[block->id];
      retreating_[block->id] = 0;
    }
    flow_[blocks.front()->id] = 1;
    double returning = 0;
    for (const Block* block : blocks) {
      const double flow = flow_[block->id] = std::min(flow_[block->id] * trips_[block->id], tuning::max_weight);
      for (const Edge& edge : block->successors) {
        const bool is_way_out = loops_.is_exit(block, edge.target) && !is_doomed_[edge.target->id];
        const double passing = flow * std::max<double>(edge.probability, is_way_out ? 1 / tuning::max_trips : 0);
        if (edge.target == blocks.front()) returning += passing;
        const bool is_forward = dominators_.position(edge.target) > dominators_.position(block);
        (is_forward ? flow_ : retreating_)[edge.target->id] += passing;
      }
    }
    return returning;
  }

  const Dominators dominators_;
  const Loops loops_;
  std::vector<uint8_t> is_doomed_;  // Every way from it ends in a throw.
  std::vector<double> trips_;       // For a loop's header, its runs for each entry to the loop.
  std::vector<double> flow_;
  std::vector<double> retreating_;  // The flow that comes to a block from later ones.
  std::vector<double> repeated_;    // For the top of an irreducible cycle, the sum of that over all trips.
};

}  // namespace

bool estimate_weights(Graph& graph) {
  WeightEstimator(graph).run();
  return false;
}

}  // namespace hunch::jit
