#include "jit/passes/lay_out_blocks.h"

#include <queue>

#include "jit/analysis/loops.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

namespace {

class Layout {
 public:
  explicit Layout(Graph& graph)
      : graph_(graph),
        dominators_(graph),
        loops_(graph, dominators_),
        entering_(graph.block_id_limit()),
        unplaced_predecessors_(graph.block_id_limit()),
        is_placed_(graph.block_id_limit()) {}

  void run() {
    for (const Block* block : dominators_.order()) {
      for (const Edge& edge : block->successors) {
        if (is_forward(block, edge.target)) entering_[edge.target->id] += block->weight * edge.probability;
      }
    }
    find_cold_blocks();
    graph_.blocks.clear();
    open_.push_back({});
    for (Block* block = dominators_.order().front(); block; block = choose_after(block)) place(block);
    for (Block* block : dominators_.order()) {
      if (!is_placed_[block->id]) graph_.blocks.push_back(block);
    }
  }

 private:
  // A loop that has been begun, or the method as a whole, and its blocks that have a placed predecessor.
  struct OpenLoop {
    const Loop* loop = nullptr;
    std::priority_queue<int, std::vector<int>, std::greater<>> waiting;  // By position in reverse postorder.
  };

  bool is_forward(const Block* from, const Block* to) const {
    return dominators_.position(from) < dominators_.position(to);
  }

  bool is_rare(const Block* from, const Edge& edge) const {
    if (edge.probability >= tuning::cold_edge_probability) return false;
    if (!loops_.is_exit(from, edge.target) || edge.target->weight == 0) return true;
    const float flow = edge.probability > 0 ? from->weight * edge.probability : edge.target->weight;
    return flow < tuning::usual_exit_share * entering_[loops_.loop_of(from)->header->id];
  }

  void find_cold_blocks() {
    for (Block* block : dominators_.order()) block->is_cold = block != graph_.entry();
    std::vector<Block*> pending = {graph_.entry()};
    while (!pending.empty()) {
      const Block* block = pending.back();
      pending.pop_back();
      for (const Edge& edge : block->successors) {
        if (is_forward(block, edge.target)) unplaced_predecessors_[edge.target->id]++;
        if (!edge.target->is_cold || is_rare(block, edge)) continue;
        edge.target->is_cold = false;
        pending.push_back(edge.target);
      }
    }
  }

  bool is_wanted(const Block* block) const { return !block->is_cold && !is_placed_[block->id]; }
  bool belongs(const Block* block, const OpenLoop& open) const {
    return !open.loop || loops_.contains(*open.loop, block);
  }

  void place(Block* block) {
    graph_.blocks.push_back(block);
    is_placed_[block->id] = true;
    if (const Loop* loop = loops_.loop_headed_by(block)) open_.push_back({loop});
    for (const Edge& edge : block->successors) {
      if (is_forward(block, edge.target)) unplaced_predecessors_[edge.target->id]--;
      if (!is_wanted(edge.target)) continue;
      auto open = open_.rbegin();
      while (!belongs(edge.target, *open)) ++open;
      open->waiting.push(dominators_.position(edge.target));
    }
  }

  Block* best_successor(const Block* block) const {
    const Edge* best = nullptr;
    for (const Edge& edge : block->successors) {
      if (!is_wanted(edge.target) || !belongs(edge.target, open_.back())) continue;
      const bool leads = block->weight * edge.probability >= tuning::leading_share * entering_[edge.target->id];
      if (unplaced_predecessors_[edge.target->id] > 0 && !leads) continue;
      if (!best || edge.probability > best->probability) best = &edge;
    }
    return best ? best->target : nullptr;
  }

  Block* choose_after(const Block* block) {
    for (; !open_.empty(); open_.pop_back()) {
      if (Block* successor = best_successor(block)) return successor;
      for (auto& waiting = open_.back().waiting; !waiting.empty(); waiting.pop()) {
        if (Block* next = dominators_.order()[waiting.top()]; is_wanted(next)) return next;
      }
    }
    return nullptr;
  }

  Graph& graph_;
  const Dominators dominators_;
  const Loops loops_;
  std::vector<float> entering_;  // The weight that arrives by forward edges.
  std::vector<int> unplaced_predecessors_;
  std::vector<uint8_t> is_placed_;
  std::vector<OpenLoop> open_;
};

}  // namespace

bool lay_out_blocks(Graph& graph) {
  Layout(graph).run();
  return true;
}

}  // namespace hunch::jit
