#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "jit/ir/graph.h"

namespace hunch::jit {

// Where each value is needed, along the graph's layout. Instructions are numbered in that order, and a phi's operand
// is used at the end of its predecessor.
class Liveness {
 public:
  static constexpr uint32_t never = UINT32_MAX;

  struct Value {
    uint32_t position;
    uint32_t warm_end;  // The last position, outside cold blocks, at which it is live.
    std::span<uint32_t> uses;
    uint32_t shared_number;  // From 1 if it is live across blocks, else 0.
    bool is_live_at_landing_pad;
    const Instruction* steering_user;  // A phi, call or return that would like it in some register.
  };

  struct BlockFacts {
    uint32_t start;
    uint32_t end;  // The position of its terminator.
    // Shared numbers, in order. Bit sets would grow with the square of a large method's size.
    ArenaVector<uint32_t> live_in;  // Without its phis.
    ArenaVector<uint32_t> live_out;
    uint32_t loop_end;          // For a loop's header, the end of the last warm block that jumps back into it. Else 0.
    uint32_t loop_pressure[2];  // The most general and float values that are live at once in that loop.
  };

  explicit Liveness(Graph& graph);

  // Quicker than Instruction::operands, for as long as nothing is replaced: the constructor has resolved them.
  static std::span<Instruction*> operands_of(const Instruction* user) {
    return {user->operand_storage, user->operand_count};
  }

  const Value& of(const Instruction* value) const { return values_[value->id]; }
  const BlockFacts& of(const Block* block) const { return blocks_[block->id]; }

  template <typename Visit>
  void for_each_live_in(const Block* block, const Visit& visit) const {
    for (const uint32_t number : of(block).live_in) visit(shared_[number]);
  }
  bool is_live_in(const Instruction* value, const Block* block) const {
    return std::ranges::binary_search(of(block).live_in, of(value).shared_number);
  }

  // Which operand of the phis in `to` comes from `from`.
  size_t way_in(const Block* from, const Block* to) const;

  // The first use at or after `position`, or `never`.
  uint32_t next_use(const Instruction* value, uint32_t position) const;
  bool is_live_after(const Instruction* value, const Block* block, uint32_t position) const;
  // Whether a call lies strictly between two positions, and runs about as often as the loop or method around it.
  bool has_frequent_call(uint32_t from, uint32_t to) const;

 private:
  void number_instructions();
  void collect_uses();
  void share(Instruction* value);
  void index_wide_joins();
  template <typename Visit>
  void for_each_use(const Block* block, const Visit& visit) const;
  void solve();
  void mark_live_in(const Block* block, uint32_t number);
  void mark_live_out(const Block* block, uint32_t number);
  void find_loop_ends();
  void find_loops();
  void measure_pressure(const Block* block, uint32_t (&pressure)[2]) const;

  Graph& graph_;
  std::span<Value> values_;
  std::span<BlockFacts> blocks_;
  std::vector<Instruction*> shared_{nullptr};
  std::vector<uint32_t> frequent_calls_;
  std::map<std::pair<const Block*, const Block*>, size_t> wide_ways_in_;
  std::vector<const Block*> pending_;  // Where the value being traced is live in, and has yet to be followed back.
  size_t live_count_ = 0;
};

}  // namespace hunch::jit
