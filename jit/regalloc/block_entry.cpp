#include "jit/regalloc/block_entry.h"

#include <algorithm>

#include "base/check.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {
namespace {

// A block that may go round one arm of a choice runs more often than that arm, but may seldom come straight here.
float flow(const Block* from, const Block* to) {
  // A switch may have too many edges to search for each of their targets.
  if (from->successors.size() != 2) return from->weight / static_cast<float>(from->successors.size());
  return from->weight * from->successors[from->successor(0) == to ? 0 : 1].probability;
}

class EntryChooser {
 public:
  EntryChooser(const Block* block, const Liveness& liveness, std::span<const RegisterState* const> entries,
               std::span<const RegisterState* const> exits, RegisterSet usable)
      : block_(block), liveness_(liveness), entries_(entries), exits_(exits), usable_(usable) {
    const Block* likeliest = nullptr;
    float most = 0;
    for (const Block* predecessor : block->predecessors) {
      if (!exits[predecessor->id]) continue;
      const float weight = flow(predecessor, block);
      if (likeliest && weight <= most) continue;
      likeliest = predecessor;
      most = weight;
    }
    HUNCH_CHECK(likeliest != nullptr);
    inherited_ = exits[likeliest->id];
    way_in_ = block->index_of_predecessor(likeliest);
  }

  RegisterState choose() {
    if (liveness_.of(block_).loop_end == 0) {
      inherit();
    } else {
      plan_loop(ValueType::I64);
      plan_loop(ValueType::F64);
    }
    return state_;
  }

 private:
  struct Candidate {
    Instruction* value;
    uint32_t first_use;
    RegisterSet allowed;
  };

  bool is_own_phi(const Instruction* value) const { return value->block == block_; }

  // Where the value is on the way in. For a phi, that is where its operand is.
  Register old_register(Instruction* value) const {
    return inherited_->find(is_own_phi(value) ? value->operand(way_in_) : value);
  }

  // What was evicted once is likely to be again, so the rarer ways in catch up.
  bool is_usually_saved(const Instruction* value) const {
    float weight = 0;
    float unsaved = 0;
    for (const Block* predecessor : block_->predecessors) {
      if (!exits_[predecessor->id]) continue;
      weight += flow(predecessor, block_);
      if (!exits_[predecessor->id]->is_in_home(value)) unsaved += std::max(flow(predecessor, block_), 1e-9F);
    }
    return unsaved <= tuning::max_unsaved_share * weight;
  }

  // The register of the phi that this one feeds, if that is at the top of a loop.
  Register register_for_next_trip(const Instruction* phi) const {
    const Instruction* user = liveness_.of(phi).steering_user;
    const RegisterState* header =
        is_own_phi(phi) && user && user->is(Opcode::Phi) ? entries_[user->block->id] : nullptr;
    return header ? header->find(user) : no_register;
  }

  // Callee-saved registers cost a push and a pop, so they are the last resort.
  Register cheapest_free(RegisterSet allowed) const {
    const RegisterSet free = allowed & ~state_.occupied;
    return first_of((free & ~machine().callee_saved) != 0 ? free & ~machine().callee_saved : free);
  }

  void inherit() {
    for (RegisterSet left = inherited_->occupied; left != 0; left &= left - 1) {
      Instruction* value = inherited_->occupants[first_of(left)];
      if (liveness_.is_live_in(value, block_)) state_.put(first_of(left), value, is_usually_saved(value));
    }
    std::vector<Candidate> phis;
    for (Instruction* phi = block_->first; phi->is(Opcode::Phi); phi = phi->next) {
      phis.push_back({phi, 0, usable_ & class_of(phi->type)});
    }
    place(phis, false);
  }

  void place(std::span<const Candidate> candidates, bool saves) {
    const auto put = [&](Register number, Instruction* value) {
      state_.put(number, value, !is_own_phi(value) && (saves || is_usually_saved(value)));
    };
    const auto offer = [&](Register number, const Candidate& candidate) {
      const bool is_free = number != no_register && (candidate.allowed & ~state_.occupied & set_of(number)) != 0;
      if (is_free && state_.find(candidate.value) == no_register) put(number, candidate.value);
    };
    if (liveness_.of(block_).loop_end == 0) {
      for (const Candidate& candidate : candidates) offer(register_for_next_trip(candidate.value), candidate);
    }
    for (const Candidate& candidate : candidates) offer(old_register(candidate.value), candidate);
    for (const Candidate& candidate : candidates) offer(cheapest_free(candidate.allowed), candidate);
  }

  void plan_loop(ValueType kind) {
    const Liveness::BlockFacts& loop = liveness_.of(block_);
    const RegisterSet registers = usable_ & class_of(kind);
    std::vector<Candidate> candidates;
    const auto consider = [&](Instruction* value) {
      if (uses_float_register(value->type) != is_float(kind)) return;
      candidates.push_back({value, is_own_phi(value) ? 0 : liveness_.next_use(value, loop.start), registers});
    };
    for (Instruction* phi = block_->first; phi->is(Opcode::Phi); phi = phi->next) consider(phi);
    liveness_.for_each_live_in(block_, consider);
    std::ranges::sort(candidates, {}, &Candidate::first_use);

    const int available = std::popcount(registers);
    const int excess = static_cast<int>(loop.loop_pressure[is_float(kind) ? 1 : 0]) + 1 - available;
    const bool has_call = liveness_.has_frequent_call(loop.start, loop.loop_end);
    const int used =
        std::ranges::count_if(candidates, [&](const Candidate& c) { return c.first_use <= loop.loop_end; });
    const int fitting = static_cast<int>(candidates.size()) - std::max(excess, 0);
    candidates.resize(has_call ? used : std::max(fitting, std::min(used, available - tuning::least_loop_temporaries)));
    std::erase_if(candidates, [&](const Candidate& c) {
      return c.first_use > loop.loop_end && old_register(c.value) == no_register;
    });

    if (has_call) {
      const size_t survivors = std::popcount(registers & machine().callee_saved);
      for (size_t i = 0; i < candidates.size(); i++) {
        candidates[i].allowed &= i < survivors                     ? machine().callee_saved
                                 : is_own_phi(candidates[i].value) ? ~machine().callee_saved
                                                                   : 0;
      }
    }
    // If even these are too many, a store in front of the loop is better than one inside it.
    place(candidates, std::ssize(candidates) > fitting && !has_call);
  }

  const Block* block_;
  const Liveness& liveness_;
  std::span<const RegisterState* const> entries_;
  std::span<const RegisterState* const> exits_;
  RegisterSet usable_;
  const RegisterState* inherited_;
  size_t way_in_;
  RegisterState state_;
};

}  // namespace

RegisterState choose_entry_state(const Block* block, const Liveness& liveness,
                                 std::span<const RegisterState* const> entries,
                                 std::span<const RegisterState* const> exits, RegisterSet usable) {
  return EntryChooser(block, liveness, entries, exits, usable).choose();
}

}  // namespace hunch::jit
