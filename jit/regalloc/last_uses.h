#pragma once

#include "jit/ir/graph.h"
#include "jit/regalloc/machine.h"

namespace hunch::jit {

// The little of liveness that `allocate_quickly` needs: which instruction of a block is the last to use each value.
class LastUses {
 public:
  struct Value {
    // Null if nothing uses it, or if it is floating. For a shared value this speaks of the block last entered, and is
    // an instruction of no block if the value outlives that.
    const Instruction* last_user;
    uint8_t shared_number;  // From 1 if it is live across blocks, else 0.
    bool is_used_again;
    bool is_passed;  // To a call or a return, in the next register.
    Register passed_in;
  };

  explicit LastUses(Graph& graph) : graph_(graph), values_(graph.arena.array<Value>(graph.instruction_id_limit())) {}

  // Returns false if the graph is not of the kind that `allocate_quickly` takes.
  bool find();

  // Quicker than Instruction::operands, for as long as nothing is replaced: `find` has resolved them.
  static std::span<Instruction*> operands_of(const Instruction* user) {
    return {user->operand_storage, user->operand_count};
  }

  const Value& of(const Instruction* value) const { return values_[value->id]; }
  bool is_ever_live_in(const Instruction* value) const { return (ever_live_in_ & bit_of(value)) != 0; }

  // Makes `of` speak of this block, and visits what is live into it, less its phis.
  template <typename Visit>
  void enter(const Block* block, const Visit& visit) {
    if (shared_count_ == 0) return;
    find_last_shared_uses(block);
    for (Set left = blocks_[block->id].live_in; left != 0; left &= left - 1) visit(shared_[std::countr_zero(left)]);
  }

 private:
  using Set = uint64_t;  // Of shared values. Bit 0 stands for all the others, and is never set.

  static constexpr uint32_t max_shared = 63;

  struct BlockSets {
    Set defined;
    Set live_in;
    Set live_out;
  };

  Set bit_of(const Instruction* value) const { return (Set{1} << of(value).shared_number) & ~Set{1}; }
  bool note_uses(Instruction* user);
  bool note_phi(const Instruction* phi);
  Set share(const Instruction* value);
  bool solve();
  void find_last_shared_uses(const Block* block);

  Graph& graph_;
  std::span<Value> values_;
  std::span<BlockSets> blocks_;  // Empty until a value is shared.
  const Instruction* shared_[max_shared + 1];
  uint32_t shared_count_ = 0;
  Set ever_live_in_ = 0;
};

}  // namespace hunch::jit
