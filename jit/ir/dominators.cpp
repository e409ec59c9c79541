#include "jit/ir/dominators.h"

#include <algorithm>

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

Dominators::Dominators(const Graph& graph) : order_(reverse_postorder(graph)), nodes_(graph.block_id_limit()) {
  int position = 0;
  bool has_cycle = false;
  for (Block* block : order_) {
    nodes_[block->id].position = position++;
    for (const Edge& edge : block->successors) has_cycle |= is_reachable(edge.target);
    if (const Block* pad = block->landing_pad()) {
      has_cycle |= is_reachable(pad);
      nodes_[pad->id].throwers.push_back(arena_, block);
    }
  }
  while (find_parents() && has_cycle) {
  }
  number_tree();
}

Block* Dominators::common_dominator(Block* a, Block* b) const {
  if (!a) return b;
  while (a != b) {
    while (position(a) > position(b)) a = parent(a);
    while (position(b) > position(a)) b = parent(b);
  }
  return a;
}

// One round of the usual iteration to a fixed point. Returns whether anything changed. Without cycles, one is enough.
bool Dominators::find_parents() {
  bool changed = false;
  for (const Block* block : order().subspan(1)) {
    Block* dominator = nullptr;
    for (Block* predecessor : block->predecessors) {
      if (parent(predecessor) || predecessor == order_.front()) dominator = common_dominator(dominator, predecessor);
    }
    for (const Block* thrower : throwers(block)) {
      if (parent(thrower)) dominator = common_dominator(dominator, parent(thrower));
    }
    changed |= dominator != parent(block);
    nodes_[block->id].parent = dominator;
  }
  return changed;
}

void Dominators::number_tree() {
  for (size_t i = order_.size() - 1; i > 0; i--) {
    Node& child = nodes_[order_[i]->id];
    Node& above = nodes_[child.parent->id];
    child.next_sibling = above.first_child;
    above.first_child = order_[i];
    above.size += child.size;
  }
  for (const Block* block : order_) {
    int next = node(block).preorder + 1;
    for (const Block* child = first_child(block); child; child = next_sibling(child)) {
      nodes_[child->id].preorder = next;
      next += node(child).size;
    }
  }
}

}  // namespace hunch::jit
