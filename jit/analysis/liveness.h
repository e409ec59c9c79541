#pragma once

#include "jit/ir/dominators.h"

namespace hunch::jit {

// The blocks at whose start one value or variable is still needed. One object serves for many in turn, and each
// costs time in proportion to its own range.
class LiveRange {
 public:
  LiveRange(const Graph& graph, const Dominators& dominators)
      : dominators_(dominators), defined_in_(graph.block_id_limit()), live_in_(graph.block_id_limit()) {}

  // Forgets the last range. Add every definition before any use.
  void restart() {
    generation_++;
    blocks_.clear();
  }
  void add_definition(const Block* block) { defined_in_[block->id] = generation_; }
  // A use that no definition in the same block precedes.
  // The range is left unfinished once it has more than `enough` blocks.
  void add_use(Block* block, size_t enough = SIZE_MAX);

  bool is_defined_in(const Block* block) const { return defined_in_[block->id] == generation_; }
  bool is_live_in(const Block* block) const { return live_in_[block->id] == generation_; }
  // Along an edge or the way to the landing pad.
  bool is_live_out(const Block* block) const;
  std::span<Block* const> blocks() const { return blocks_; }

 private:
  void mark(Block* block);

  const Dominators& dominators_;
  std::vector<uint32_t> defined_in_;
  std::vector<uint32_t> live_in_;
  std::vector<Block*> blocks_;
  uint32_t generation_ = 1;
};

// Where the `index`th operand of `user` is needed: for a phi, that is at the end of a predecessor.
inline Block* block_of_use(const Instruction* user, size_t index) {
  return user->is(Opcode::Phi) ? user->block->predecessors[index] : user->block;
}

}  // namespace hunch::jit
