#include "jit/regalloc/last_uses.h"

#include <ranges>

#include "jit/regalloc/convention.h"

namespace hunch::jit {
namespace {

// Past these, the work would no longer grow in proportion to the graph.
constexpr size_t max_phi_operands = 32;
constexpr int max_rounds = 8;

constexpr Instruction past_the_block{};

}  // namespace

bool LastUses::find() {
  for (const Block* block : graph_.blocks) {
    for (Instruction* instruction = block->first; instruction; instruction = instruction->next) {
      if (is_vector(instruction->type)) return false;
      if (instruction->is(Opcode::CallResult)) continue;
      if (!(instruction->is(Opcode::Phi) ? note_phi(instruction) : note_uses(instruction))) return false;
    }
  }
  return shared_count_ == 0 || solve();
}

bool LastUses::note_uses(Instruction* user) {
  for (uint32_t i = 0; i < user->operand_count; i++) {
    const Instruction* operand = user->operand(i);
    if (operand->is_floating()) {
      if (is_vector(operand->type)) return false;
    } else if (operand->block == user->block) {
      Value& value = values_[operand->id];
      value.is_used_again = std::exchange(value.last_user, user) != nullptr;
    } else if (const Set bit = share(operand)) {
      blocks_[user->block->id].live_in |= bit;
    } else {
      return false;
    }
  }
  if (!user->is(Opcode::Call) && !user->is(Opcode::Return)) return true;
  for_each_passed(user, [&](const Instruction* operand, Storage place) {
    Value& value = values_[operand->id];
    if (place.is_register() && !std::exchange(value.is_passed, true)) value.passed_in = place.index;
  });
  return user->is(Opcode::Return) || user->call->frames_left == 0;
}

bool LastUses::note_phi(const Instruction* phi) {
  if (phi->operand_count > max_phi_operands) return false;
  for (uint32_t i = 0; i < phi->operand_count; i++) {
    const Instruction* operand = phi->operand(i);
    if (operand->is_floating()) continue;
    const Set bit = share(operand);
    if (bit == 0) return false;
    blocks_[phi->block->predecessors[i]->id].live_out |= bit;
  }
  return true;
}

// Returns no bit if they have run out.
LastUses::Set LastUses::share(const Instruction* value) {
  if (of(value).shared_number == 0 && shared_count_ < max_shared) {
    if (blocks_.empty()) blocks_ = graph_.arena.array<BlockSets>(graph_.block_id_limit());
    shared_[values_[value->id].shared_number = ++shared_count_] = value;
    blocks_[value->block->id].defined |= bit_of(value);
  }
  return bit_of(value);
}

bool LastUses::solve() {
  for (int round = 0; round < max_rounds; round++) {
    bool has_changed = false;
    for (const Block* block : graph_.blocks | std::views::reverse) {
      BlockSets& sets = blocks_[block->id];
      for (const Edge& edge : block->successors) sets.live_out |= blocks_[edge.target->id].live_in;
      if (block->region) sets.live_out |= blocks_[block->landing_pad()->id].live_in;
      const Set live_in = (sets.live_in | sets.live_out) & ~sets.defined;
      has_changed |= std::exchange(sets.live_in, live_in) != live_in;
      ever_live_in_ |= live_in;
    }
    if (!has_changed) return true;
  }
  return false;
}

void LastUses::find_last_shared_uses(const Block* block) {
  const BlockSets& sets = blocks_[block->id];
  for (Set left = sets.live_in | sets.defined; left != 0; left &= left - 1) {
    const int number = std::countr_zero(left);
    values_[shared_[number]->id].last_user = (sets.live_out >> number & 1) != 0 ? &past_the_block : nullptr;
  }
  Set dying = (sets.live_in | sets.defined) & ~sets.live_out;
  for (const Instruction* user = block->last; user && dying != 0; user = user->previous) {
    if (user->is(Opcode::Phi) || user->is(Opcode::CallResult)) continue;
    for (const Instruction* operand : operands_of(user)) {
      if ((dying & bit_of(operand)) != 0) values_[operand->id].last_user = user;
      dying &= ~bit_of(operand);
    }
  }
}

}  // namespace hunch::jit
