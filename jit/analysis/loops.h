#pragma once

#include <list>

#include "jit/ir/dominators.h"

namespace hunch::jit {

// A cycle that is entered only at its header. Other cycles, which `goto` and state machines make, are not loops here.
// Nor is one that has very many levels of loops inside it.
struct Loop {
  Block* header;
  Loop* parent = nullptr;
  int depth = 1;
  int height = 1;  // The levels of loops from here inwards.
  bool is_innermost = true;
  std::vector<Block*> blocks;  // In reverse postorder, with those of inner loops.
};

class Loops {
 public:
  Loops(const Graph& graph, const Dominators& dominators);

  // Each loop comes before those around it.
  auto begin() const { return loops_.begin(); }
  auto end() const { return loops_.end(); }
  bool empty() const { return loops_.empty(); }

  // The innermost loop around `block`, or null.
  const Loop* loop_of(const Block* block) const {
    return block->id < innermost_.size() ? innermost_[block->id] : nullptr;
  }
  const Loop* loop_headed_by(const Block* block) const {
    const Loop* loop = loop_of(block);
    return loop && loop->header == block ? loop : nullptr;
  }
  bool contains(const Loop& loop, const Block* block) const;
  bool is_exit(const Block* from, const Block* to) const { return loop_of(from) && !contains(*loop_of(from), to); }

 private:
  void forget_tall_loops();
  void gather(Block* header, std::vector<Block*>& pending, const Dominators& dominators);

  std::list<Loop> loops_;
  std::vector<Loop*> innermost_;
};

// Whether an edge leads back to `block`, in a loop or in any other cycle. Every cycle has such a block.
bool starts_cycle(const Block* block, const Dominators& dominators);

// Whether every trip around `loop` passes through `block`.
bool runs_every_trip(const Block* block, const Loop& loop, const Dominators& dominators);

}  // namespace hunch::jit
