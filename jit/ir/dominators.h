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
  explicit Dominators(const Graph& graph) : Dominators(graph, reverse_postorder(graph)) {}
  // For a caller that has the reverse postorder already.
  Dominators(const Graph& graph, std::span<Block* const> order);

  std::span<Block* const> order() const { return std::span(blocks_).subspan(1); }  // Reverse postorder.
  bool is_reachable(const Block* block) const { return block->id < numbers_.size() && numbers_[block->id] != none; }
  int position(const Block* block) const { return static_cast<int>(numbers_[block->id]) - 1; }  // In order().
  bool has_cycle() const { return !retreats_.empty(); }

  Block* parent(const Block* block) const { return blocks_[node(block).parent]; }  // Null for the entry.

  // A block dominates itself.
  bool dominates(const Block* a, const Block* b) const { return node(a).dominates(node(b)); }

  // The reachable blocks whose exceptions go to `pad`.
  std::span<Block* const> throwers(const Block* pad) const {
    return {throwers_.data() + node(pad).first_thrower, node(pad).thrower_count};
  }

  // Calls `enter` on each block before its children and `leave` after them. A block's forward predecessors come first.
  template <typename Enter, typename Leave>
  void walk(const Enter& enter, const Leave& leave) const {
    for (Number number = entry; number != none;) {
      enter(blocks_[number]);
      Number next = nodes_[number].first_child;
      for (; next == none && number != none; number = nodes_[number].parent) {
        leave(blocks_[number]);
        next = nodes_[number].next_sibling;
      }
      number = next;
    }
  }

 private:
  // Most ids belong to blocks that are gone, so the tree has numbers of its own, which follow the order.
  using Number = uint32_t;
  static constexpr Number none = 0;
  static constexpr Number entry = 1;

  struct Node {
    Number parent;
    Number first_child;  // Children are listed in reverse postorder.
    Number next_sibling;
    uint32_t preorder;
    uint32_t descendant_count;
    uint32_t first_thrower;
    uint32_t thrower_count;
    uint32_t last_search;  // The latest search for a common dominator that has passed here.

    bool dominates(const Node& other) const { return other.preorder - preorder <= descendant_count; }
  };

  // An edge that leads back in the order. One that an exception takes is from `none`, since no pad heads a loop.
  struct Retreat {
    Number from;
    Number to;
  };

  const Node& node(const Block* block) const { return nodes_[numbers_[block->id]]; }
  void list_throwers();
  Number common_dominator(Number found, Number other);
  bool find_parents();
  void number_tree();
  bool are_all_cycles_loops() const;

  std::vector<Number> numbers_;  // By id.
  std::vector<Block*> blocks_;   // These two are by number.
  std::vector<Node> nodes_;
  std::vector<Block*> throwers_;
  std::vector<Retreat> retreats_;
  uint32_t search_ = 0;
};

}  // namespace hunch::jit
