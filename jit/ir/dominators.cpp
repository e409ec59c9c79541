#include "jit/ir/dominators.h"

#include <algorithm>
#include <utility>

namespace hunch::jit {

namespace {

// What is visited last comes first in the order, so the pad goes first and the likelier side of a branch last.
Block* target_to_visit(const Block* block, size_t step) {
  if (step == 0) return block->landing_pad();
  const ArenaVector<Edge>& edges = block->successors;
  const bool is_second_likelier = edges.size() == 2 && edges[1].probability > edges[0].probability;
  return block->successor(is_second_likelier ? step - 1 : edges.size() - step);
}

}  // namespace

std::vector<Block*> reverse_postorder(const Graph& graph) {
  struct Visit {
    Block* block;
    size_t step;
  };
  std::vector<Block*> order;
  order.reserve(graph.blocks.size());
  std::vector<uint8_t> is_seen(graph.block_id_limit());
  std::vector<Visit> stack;
  stack.reserve(graph.blocks.size());
  stack.push_back({graph.entry(), 0});
  is_seen[graph.entry()->id] = true;
  while (!stack.empty()) {
    Visit& visit = stack.back();
    if (visit.step > visit.block->successors.size()) {
      order.push_back(visit.block);
      stack.pop_back();
    } else if (Block* target = target_to_visit(visit.block, visit.step++); target && !is_seen[target->id]) {
      is_seen[target->id] = true;
      stack.push_back({target, 0});
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

Dominators::Dominators(const Graph& graph, std::span<Block* const> order)
    : numbers_(graph.block_id_limit()), blocks_(order.size() + 1), nodes_(order.size() + 1) {
  Number number = entry;
  bool has_region = false;
  for (Block* block : order) {
    blocks_[number] = block;
    numbers_[block->id] = number++;
    has_region |= block->region != nullptr;
  }
  if (has_region) list_throwers();
  find_parents();
  number_tree();
  if (are_all_cycles_loops()) return;
  while (find_parents()) {
  }
  for (Node& node : nodes_) node.first_child = node.descendant_count = 0;
  number_tree();
}

// If so, the edges that lead back make no difference.
bool Dominators::are_all_cycles_loops() const {
  return std::ranges::all_of(retreats_,
                             [&](const Retreat& edge) { return nodes_[edge.to].dominates(nodes_[edge.from]); });
}

void Dominators::list_throwers() {
  for (const Block* block : order()) {
    if (block->region) nodes_[numbers_[block->landing_pad()->id]].thrower_count++;
  }
  uint32_t count = 0;
  for (Node& pad : nodes_) {
    pad.first_thrower = count;
    count += std::exchange(pad.thrower_count, 0);
  }
  throwers_.resize(count);
  for (Block* block : order()) {
    if (!block->region) continue;
    Node& pad = nodes_[numbers_[block->landing_pad()->id]];
    throwers_[pad.first_thrower + pad.thrower_count++] = block;
  }
}

// What this search has passed lies under `found` already. So a join of many blocks climbs past each only once.
Dominators::Number Dominators::common_dominator(Number found, Number other) {
  if (found == none) return other;
  while (found != other) {
    Number& deeper = found > other ? found : other;
    if (std::exchange(nodes_[deeper].last_search, search_) == search_) break;
    deeper = nodes_[deeper].parent;
  }
  return found;
}

// One round of the usual iteration to a fixed point. Returns whether anything changed.
bool Dominators::find_parents() {
  const bool is_first = search_ == 0;
  bool changed = false;
  for (Number number = entry + 1; number < nodes_.size(); number++) {
    const Block* block = blocks_[number];
    Number dominator = none;
    search_++;
    for (const Block* predecessor : block->predecessors) {
      const Number from = numbers_[predecessor->id];
      if (from >= number && is_first) retreats_.push_back({from, number});
      if (from == entry || nodes_[from].parent != none) dominator = common_dominator(dominator, from);
    }
    for (const Block* thrower : throwers(block)) {
      if (numbers_[thrower->id] >= number && is_first) retreats_.push_back({none, number});
      if (const Number above = node(thrower).parent; above != none) dominator = common_dominator(dominator, above);
    }
    changed |= std::exchange(nodes_[number].parent, dominator) != dominator;
  }
  return changed;
}

void Dominators::number_tree() {
  for (Number number = nodes_.size() - 1; number > entry; number--) {
    Node& child = nodes_[number];
    Node& above = nodes_[child.parent];
    child.next_sibling = std::exchange(above.first_child, number);
    child.preorder = above.descendant_count + 1;  // For now, from its parent's.
    above.descendant_count += child.descendant_count + 1;
  }
  for (Node& child : std::span(nodes_).subspan(entry + 1)) child.preorder += nodes_[child.parent].preorder;
}

}  // namespace hunch::jit
