#pragma once

#include <unordered_map>

#include "jit/ir/graph.h"

// Copying blocks is how jumps are threaded and loops are inverted, peeled and split. The hard part is that a value
// then has two definitions, so its uses need phis, and a landing pad can have none. Rather than mend that in place,
// a pass first sends such values through slots. Each block then stands alone, any edge may go to a block or to its
// copy, and `promote_slots` restores SSA form afterwards.
namespace hunch::jit {

// Sends through a slot each value of `blocks` that some other block uses.
void isolate_blocks(Graph& graph, std::span<Block* const> blocks);

// Copies of isolated blocks. Edges among the originals become edges among the copies, and so do exception edges;
// edges that leave keep their targets. Nothing leads to the copies until the caller redirects an edge.
class BlockCopies {
 public:
  BlockCopies(Graph& graph, std::span<Block* const> originals);

  // The block itself if it was not copied.
  Block* copy_of(Block* block) const;

  // Points the edges from `from` to `original` at the copy.
  void enter(Block* from, Block* original) const;
  // Points every edge that leads to the copy of `original` at the original.
  void return_to_original(Block* original) const;

 private:
  Region* copy_of(Region* region);
  void copy_instructions(Block* original);
  void copy_edges(Block* original);
  Instruction* copy_of(Instruction* value, const Block* user) const;

  Graph& graph_;
  std::unordered_map<const Block*, Block*> blocks_;
  std::unordered_map<const Region*, Region*> regions_;
  std::unordered_map<const Instruction*, Instruction*> values_;
};

}  // namespace hunch::jit
