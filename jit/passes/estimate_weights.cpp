#include "jit/passes/estimate_weights.h"

#include <algorithm>

#include "jit/passes/control_flow.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

namespace {

class WeightEstimator {
 public:
  explicit WeightEstimator(ControlFlow& flow)
      : dominators_(flow.dominators()), loops_(flow.loops()), estimates_(dominators_.order().size()) {}

  void run() {
    const std::span<Block* const> order = dominators_.order();
    for (auto block = order.rbegin(); block != order.rend(); ++block) adjust_probabilities(*block);
    for (const Loop& loop : loops_)
      of(loop.header).trips = 1 / std::max(1 - spread(loop.blocks), 1 / tuning::max_trips);
    spread(order);
    if (dominators_.has_cycle()) repeat_irreducible_cycles(order);
    for (Block* block : order) block->weight = static_cast<float>(of(block).flow);
  }

 private:
  struct Estimate {
    bool is_doomed = false;  // Every way from the block ends in a throw.
    double trips = 1;        // For a loop's header, its runs for each entry to the loop.
    double flow = 0;
    double retreating = 0;  // The flow that comes to the block from later ones.
    double repeated = 0;    // For the top of an irreducible cycle, the sum of that over all trips.
  };

  Estimate& of(const Block* block) { return estimates_[dominators_.position(block)]; }

  void adjust_probabilities(const Block* block) {
    const ArenaVector<Edge>& edges = block->successors;
    const auto is_doomed = [&](const Edge& edge) { return of(edge.target).is_doomed; };
    of(block).is_doomed = !block->last->is(Opcode::Return) && std::all_of(edges.begin(), edges.end(), is_doomed);
    if (edges.size() == 2 && edges[0].probability == 0.5F) {
      const bool first_exits = loops_.is_exit(block, edges[0].target);
      if (first_exits != loops_.is_exit(block, edges[1].target)) {
        edges[first_exits ? 0 : 1].probability = tuning::unknown_exit_probability;
        edges[first_exits ? 1 : 0].probability = 1 - tuning::unknown_exit_probability;
      }
    }
    const auto counts = [&](const Edge& edge) { return of(block).is_doomed || !is_doomed(edge); };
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
      const double arriving = of(top).retreating;
      if (arriving == 0 || loops_.loop_headed_by(top)) continue;
      of(top).repeated = arriving / std::max(1 - spread(order.subspan(position)), 1 / tuning::max_trips);
      spread(order);
      count++;
    }
  }

  // Sends one unit of flow in at the first of `blocks`. Returns how much of it comes back there.
  double spread(std::span<Block* const> blocks) {
    for (const Block* block : blocks) {
      of(block).flow = of(block).repeated;
      of(block).retreating = 0;
    }
    of(blocks.front()).flow = 1;
    double returning = 0;
    for (const Block* block : blocks) {
      const double flow = of(block).flow = std::min(of(block).flow * of(block).trips, tuning::max_weight);
      for (const Edge& edge : block->successors) {
        const bool is_unseen_way_out = edge.probability < 1 / tuning::max_trips && loops_.is_exit(block, edge.target) &&
                                       !of(edge.target).is_doomed;
        const double passing = flow * (is_unseen_way_out ? 1 / tuning::max_trips : edge.probability);
        if (edge.target == blocks.front()) returning += passing;
        const bool is_forward = dominators_.position(edge.target) > dominators_.position(block);
        (is_forward ? of(edge.target).flow : of(edge.target).retreating) += passing;
      }
    }
    return returning;
  }

  const Dominators& dominators_;
  const Loops& loops_;
  std::vector<Estimate> estimates_;
};

}  // namespace

bool estimate_weights(Graph&, ControlFlow& flow) {
  WeightEstimator(flow).run();
  return false;
}

}  // namespace hunch::jit
