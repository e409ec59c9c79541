#pragma once

#include <span>
#include <vector>

#include "jit/ir/graph.h"

namespace hunch::jit {

// The reachable blocks in reverse postorder, following exception edges too. Likely successors tend to come first.
std::vector<Block*> reverse_postorder(const Graph& graph);

// The dominator tree of the reachable blocks. It describes the edges as they were when it was made.
//
// An exception may leave a block before its first instruction, so a block that throws to a landing pad never
// dominates that pad. Thus whatever held at the end of any dominator of a block has held on the way to that block.
class Dominators {
 public:
  explicit Dominators(const Graph& graph);

  std::span<Block* const> order() const { return order_; }  // Reverse postorder.
  bool is_reachable(const Block* block) const { return block->id < nodes_.size() && node(block).position >= 0; }
  int position(const Block* block) const { return node(block).position; }  // In order().

  Block* parent(const Block* block) const { return node(block).parent; }  // Null for the entry.
  // Children are listed in reverse postorder.
  Block* first_child(const Block* block) const { return node(block).first_child; }
  Block* next_sibling(const Block* block) const { return node(block).next_sibling; }

  // A block dominates itself.
  bool dominates(const Block* a, const Block* b) const {
    return node(a).preorder <= node(b).preorder && node(b).preorder < node(a).preorder + node(a).size;
  }

  // The reachable blocks whose exceptions go to `pad`.
  std::span<Block* const> throwers(const Block* pad) const {
    return {node(pad).throwers.begin(), node(pad).throwers.size()};
  }

  // Calls `enter` on each block before its children and `leave` after them. A block's forward predecessors come first.
  template <typename Enter, typename Leave>
  void walk(const Enter& enter, const Leave& leave) const {
    for (Block* block = order_.front(); block;) {
      enter(block);
      Block* next = first_child(block);
      for (; !next && block; block = parent(block)) {
        leave(block);
        next = next_sibling(block);
      }
      block = next;
    }
  }

 private:
  struct Node {
    int position = -1;
    int preorder = 0;
    int size = 1;
    Block* parent = nullptr;
    Block* first_child = nullptr;
    Block* next_sibling = nullptr;
    ArenaVector<Block*> throwers;
  };

  const Node& node(const Block* block) const { return nodes_[block->id]; }
  Block* common_dominator(Block* a, Block* b) const;
  bool find_parents();
  void number_tree();

  Arena arena_;
  std::vector<Block*> order_;
  std::vector<Node> nodes_;
};

}  // namespace hunch::jit
