#include "jit/regalloc/allocate_registers.h"

#include <algorithm>

#include "base/check.h"
#include "jit/policy/method_limits.h"
#include "jit/policy/tuning.h"
#include "jit/regalloc/block_entry.h"
#include "jit/regalloc/convention.h"
#include "jit/regalloc/parallel_moves.h"

namespace hunch::jit {
namespace {

uint32_t room_for(const Instruction* value) { return std::max(size_of(value->type), 8U); }

// Allocating again is worth this share of a method's time.
constexpr float least_gain_from_early_saves = 0.002F;

class Allocator {
 public:
  // `is_saved_early` tells, by id, which values are stored in their homes as soon as they are made.
  Allocator(Graph& graph, const Liveness& liveness, bool uses_callee_saved, std::span<const bool> is_saved_early = {})
      : graph_(graph),
        arena_(graph.arena),
        machine_(machine()),
        usable_(machine_.allocatable & ~(uses_callee_saved ? 0 : machine_.callee_saved)),
        liveness_(liveness),
        is_saved_early_(is_saved_early),
        save_weights_(arena_.array<float>(graph.instruction_id_limit())),
        homes_(arena_.array<Storage>(graph.instruction_id_limit())),
        entries_(arena_.array<const RegisterState*>(graph.block_id_limit())),
        exits_(arena_.array<const RegisterState*>(graph.block_id_limit())) {
    result_.assignments = arena_.array<Assignment>(graph.instruction_id_limit());
    result_.edge_moves = arena_.array<std::span<std::span<const Move>>>(graph.block_id_limit());
  }

  Allocation run() {
    for (Block* block : graph_.blocks) allocate_block(block);
    for (const Block* block : graph_.blocks) {
      const auto edges = result_.edge_moves[block->id] = arena_.array<std::span<const Move>>(block->successors.size());
      for (size_t i = 0; i < edges.size(); i++) edges[i] = reconcile(block, block->successors[i]);
    }
    result_.used_callee_saved &= machine_.callee_saved;
    return result_;
  }

  // After `run`: the values that it would have been cheaper to store once, where they are made, than wherever they
  // were evicted. Empty if that would gain too little to allocate again.
  std::span<const bool> find_early_saves() const {
    const std::span<bool> is_early = arena_.array<bool>(save_weights_.size());
    float total = 0;
    float gain = 0;
    for (const Block* block : graph_.blocks) {
      for (const Instruction* value : *block) {
        total += block->weight;
        const float saving = save_weights_[value->id] - block->weight;
        is_early[value->id] = saving > 0;
        gain += std::max(saving, 0.0F);
      }
    }
    return gain > least_gain_from_early_saves * total ? is_early : std::span<bool>();
  }

 private:
  void allocate_block(Block* block) {
    block_ = block;
    const Liveness::BlockFacts& facts = liveness_.of(block);
    position_ = facts.start;
    std::erase_if(loops_, [&](const Liveness::BlockFacts* loop) { return loop->loop_end < position_; });
    if (facts.loop_end != 0) loops_.push_back(&facts);

    state_.occupied = state_.saved = 0;
    const bool may_inherit = !block->predecessors.empty() && (block->first->is(Opcode::Phi) || !facts.live_in.empty());
    if (may_inherit) state_ = choose_entry_state(block, liveness_, entries_, exits_, usable_);
    result_.used_callee_saved |= state_.occupied;
    entries_[block->id] = snapshot();
    traced_.clear();
    liveness_.for_each_live_in(block, [&](Instruction* value) { note_if_traced(value); });
    if (block == graph_.entry()) receive_parameters();

    for (Instruction* instruction : *block) {
      position_ = liveness_.of(instruction).position;
      allocate(instruction);
    }
    exits_[block->id] = snapshot();
  }

  const RegisterState* snapshot() {
    static const RegisterState empty{};
    return state_.occupied == 0 ? &empty : arena_.make<RegisterState>(state_);
  }

  void allocate(Instruction* instruction) {
    Assignment& assignment = result_.assignments[instruction->id];
    switch (instruction->opcode) {
      // These are in place already.
      case Opcode::Phi:
      case Opcode::Parameter:
      case Opcode::CallResult: break;
      case Opcode::Call: allocate_call(instruction, assignment); break;
      case Opcode::Return: pass_operands(instruction); break;
      default: allocate_plain(instruction, assignment); break;
    }
    assignment.moves = take_moves();
    const Liveness::Value& facts = liveness_.of(instruction);
    assignment.is_used_once = facts.shared_number == 0 && facts.uses.size() == 1 && facts.uses[0] == position_ + 1;
    if (instruction->type != ValueType::Void) finish_definition(instruction);
  }

  std::span<const Move> take_moves() {
    if (moves_.empty()) return {};
    const std::span<const Move> taken = arena_.copy(moves_);
    moves_.clear();
    return taken;
  }

  void receive_parameters() {
    for_each_parameter(graph_.parameter_types, block_->first, [&](Instruction* parameter, Storage place) {
      if (place.is_register()) {
        state_.put(place.index, parameter, false);
      } else {
        homes_[parameter->id] = place;
      }
    });
  }

  void allocate_plain(Instruction* instruction, Assignment& assignment) {
    const Demands demands = demands_of(instruction);
    result_.moves_stack_pointer |= instruction->is(Opcode::StackAllocate);
    const std::span<Instruction*> operands = Liveness::operands_of(instruction);
    RegisterSet locked = demands.clobbers;
    vacate(demands.clobbers, usable_ & ~demands.clobbers);
    for (size_t i = 0; i < operands.size(); i++) {
      assignment.operands[i] = operands[i]->is_floating() ? no_register : state_.find(operands[i]);
      if (assignment.operands[i] != no_register) locked |= set_of(assignment.operands[i]);
    }
    RegisterSet dying = 0;
    for (size_t i = 0; i < operands.size(); i++) {
      Instruction* operand = operands[i];
      if (operand->is_floating() && needs_no_register(instruction, i, graph_.is_relocatable)) continue;
      if (assignment.operands[i] == no_register) assignment.operands[i] = load(operand, locked);
      locked |= set_of(assignment.operands[i]);
      if (operand->is_floating() || !is_live(operand)) dying |= set_of(assignment.operands[i]);
    }

    if (instruction->type != ValueType::Void) {
      const RegisterSet reusable = demands.writes_result_early ? 0 : dying;
      const Register first = operands.empty() ? no_register : assignment.operands[0];
      assignment.result = choose_register(instruction, locked & ~reusable, reusable, first);
    }
    if (instruction->has_effect(effect::collects)) {
      assignment.stack_map = map_stack(true);
      assignment.vector_saves = list_vector_saves();
    } else if (block_->region && instruction->has_effect(effect::throws)) {
      assignment.stack_map = map_stack(false);
    }
    retire_operands(instruction);
    if (instruction->type != ValueType::Void) state_.put(assignment.result, instruction, false);
  }

  void allocate_call(Instruction* call, Assignment& assignment) {
    const RegisterSet surviving = registers_kept_by(*call->call);
    result_.used_callee_saved |= machine_.callee_saved & ~surviving;

    RegisterSet doomed = 0;
    for (RegisterSet left = state_.occupied & ~surviving; left != 0; left &= left - 1) {
      if (is_live(state_.occupants[first_of(left)])) doomed |= set_of(first_of(left));
    }
    // The values leave the picture only once the operands have been read from their registers.
    const RegisterState before = state_;
    vacate(doomed, refuges_from_call() & surviving);
    const RegisterState after = std::exchange(state_, before);
    pass_operands(call);
    state_ = after;
    retire_operands(call);
    if (call->call->kind != CallKind::Leaf) assignment.stack_map = map_stack(true);
    for_each_result(call, [&](Instruction* result, Register number) { state_.put(number, result, false); });
  }

  // The first use of a callee-saved register costs every run of the method a push and a pop.
  RegisterSet refuges_from_call() const {
    if (block_->is_cold) return 0;
    return usable_ &
           (block_->weight >= tuning::least_weight_to_save_register ? ~RegisterSet{0} : result_.used_callee_saved);
  }

  void pass_operands(const Instruction* instruction) {
    for_each_passed(instruction, [&](const Instruction* operand, Storage place) {
      if (place.kind == Storage::Kind::Outgoing)
        result_.outgoing_count = std::max(result_.outgoing_count, place.index + 1);
      parallel_.push_back({place, locate(operand, state_), room_for(operand)});
      result_.has_wide_vectors |= operand->type == ValueType::V256;
    });
    sequence_moves(parallel_, moves_);
  }

  bool is_live(const Instruction* value) const { return liveness_.is_live_after(value, block_, position_); }

  void note_if_traced(Instruction* value) {
    if (is_traced(value->type)) traced_.push_back(value);
  }

  void finish_definition(Instruction* value) {
    result_.has_wide_vectors |= value->type == ValueType::V256;
    if (!is_live(value)) return retire(value);
    note_if_traced(value);
    const Register number = state_.find(value);
    const bool is_early = !is_saved_early_.empty() && is_saved_early_[value->id];
    if (number != no_register && (is_early || liveness_.of(value).is_live_at_landing_pad)) save(number);
  }

  void retire_operands(const Instruction* instruction) {
    const std::span<Instruction*> operands = Liveness::operands_of(instruction);
    for (auto operand = operands.begin(); operand != operands.end(); ++operand) {
      if ((*operand)->is_floating() || is_live(*operand)) continue;
      const bool is_repeat = operand != operands.begin() && std::find(operands.begin(), operand, *operand) != operand;
      if (!is_repeat) retire(*operand);
    }
  }

  void retire(Instruction* value) {
    if (const Register number = state_.find(value); number != no_register) state_.release(number);
    if (is_traced(value->type)) std::erase(traced_, value);
    const Storage home = homes_[value->id];
    const bool is_local = liveness_.of(value).shared_number == 0 && !value->is(Opcode::Phi) && !is_vector(value->type);
    if (is_local && home.kind == Storage::Kind::Spill) free_homes_.push_back(home);
  }

  // Only values that live within one block share homes.
  Storage home_of(const Instruction* value) {
    Storage& home = homes_[value->id];
    if (home.kind != Storage::Kind::None) return home;
    if (liveness_.of(value).shared_number != 0 || value->is(Opcode::Phi) || is_vector(value->type) ||
        free_homes_.empty()) {
      return home = {Storage::Kind::Spill,
                     std::exchange(result_.spill_count, result_.spill_count + room_for(value) / 8)};
    }
    home = free_homes_.back();
    free_homes_.pop_back();
    return home;
  }

  Storage locate(const Instruction* value, const RegisterState& state) {
    if (value->is_floating()) return Storage::of_floating(value);
    const Register number = state.find(value);
    return number != no_register ? Storage::in(number) : home_of(value);
  }

  Move move_home(Register number) {
    const Instruction* value = state_.occupants[number];
    return {home_of(value), Storage::in(number), room_for(value)};
  }

  std::span<const Move> list_vector_saves() {
    ArenaVector<Move> saves;
    for (RegisterSet left = state_.occupied & class_of(ValueType::V128); left != 0; left &= left - 1) {
      if (is_vector(state_.occupants[first_of(left)]->type)) saves.push_back(arena_, move_home(first_of(left)));
    }
    return {saves.begin(), saves.size()};
  }

  void save(Register number) {
    if ((state_.saved & set_of(number)) != 0) return;
    moves_.push_back(move_home(number));
    save_weights_[state_.occupants[number]->id] += block_->weight;
    state_.saved |= set_of(number);
  }

  // Empties `registers`, into free ones among `refuges` while there are any, soonest needed first.
  void vacate(RegisterSet registers, RegisterSet refuges) {
    while ((registers &= state_.occupied) != 0) {
      const Register number = best_of(registers, std::less<>());
      Instruction* value = state_.occupants[number];
      const Register refuge = first_of(refuges & class_of(value->type) & ~state_.occupied);
      if (refuge == no_register) {
        save(number);
      } else {
        moves_.push_back({Storage::in(refuge), Storage::in(number), room_for(value)});
        state_.put(refuge, value, (state_.saved & set_of(number)) != 0);
        result_.used_callee_saved |= set_of(refuge);
      }
      state_.release(number);
    }
  }

  // A floating value gets a register for this instruction only.
  Register load(Instruction* value, RegisterSet locked) {
    if (const Register number = state_.find(value); number != no_register) return number;
    const Register number = choose_register(value, locked, 0, no_register);
    moves_.push_back({Storage::in(number), locate(value, state_), room_for(value)});
    result_.has_wide_vectors |= value->type == ValueType::V256;
    if (!value->is_floating()) state_.put(number, value, true);
    return number;
  }

  // How soon the value is needed, counting a use that the next iteration of this loop makes.
  uint32_t distance_to_use(const Instruction* value) const {
    const uint32_t next = liveness_.next_use(value, position_);
    if (loops_.empty() || next <= loops_.back()->loop_end) return next - position_;
    const Liveness::BlockFacts& loop = *loops_.back();
    const uint32_t again = liveness_.next_use(value, loop.start);
    const uint32_t length = loop.loop_end - loop.start;
    if (again < position_ && liveness_.of(value).position < loop.start) return again + length - position_;
    return next == Liveness::never ? next : next - position_ + length;
  }

  template <typename Compare>
  Register best_of(RegisterSet registers, Compare is_better) const {
    Register best = first_of(registers);
    for (RegisterSet left = registers & (registers - 1); left != 0; left &= left - 1) {
      if (is_better(distance_to_use(state_.occupants[first_of(left)]), distance_to_use(state_.occupants[best])))
        best = first_of(left);
    }
    return best;
  }

  // The register in which a later phi, call or return expects the value.
  Register expected_register(const Instruction* value, int depth = 0) const {
    const Instruction* user = liveness_.of(value).steering_user;
    if (!user) return no_register;
    Register expected = no_register;
    if (!user->is(Opcode::Phi)) {
      for_each_passed(user, [&](const Instruction* operand, Storage place) {
        if (operand == value && place.is_register()) expected = place.index;
      });
    } else if (const RegisterState* entry = entries_[user->block->id]) {
      expected = entry->find(user);
    } else {
      for (size_t i = 0; i < user->operand_count && expected == no_register; i++) {
        if (const RegisterState* exit = exits_[user->block->predecessors[i]->id])
          expected = exit->find(user->operand(i));
      }
      if (expected == no_register && depth < tuning::max_register_hint_depth)
        expected = expected_register(user, depth + 1);
    }
    return expected;
  }

  // `reusable` registers are occupied, but will be free by the time the value is written.
  Register choose_register(const Instruction* value, RegisterSet locked, RegisterSet reusable, Register preferred) {
    const RegisterSet allowed = usable_ & class_of(value->type) & ~locked;
    RegisterSet free = allowed & (~state_.occupied | reusable);
    if (free == 0) {
      const Register victim = best_of(allowed, std::greater<>());
      save(victim);
      state_.release(victim);
      return victim;
    }
    const bool outlives_call = !block_->is_cold && liveness_.has_frequent_call(position_, liveness_.of(value).warm_end);
    if (outlives_call && (free & machine_.callee_saved) != 0) free &= machine_.callee_saved;
    const auto is_free = [&](Register number) { return number != no_register && (free & set_of(number)) != 0; };
    Register chosen = expected_register(value);
    if (!is_free(chosen)) chosen = preferred;
    // A machine with two-operand instructions cannot subtract into the right one.
    if (value->is(Opcode::Sub) && !is_free(chosen)) chosen = first_of(free & ~reusable & ~machine_.callee_saved);
    if (!is_free(chosen)) chosen = first_of(free & reusable);
    if (!is_free(chosen)) chosen = first_of(free & ~machine_.callee_saved);
    if (!is_free(chosen)) chosen = first_of(free);
    result_.used_callee_saved |= set_of(chosen);
    return chosen;
  }

  // A frame that will not go on from here needs no registers: a landing pad reads only homes.
  StackMap map_stack(bool goes_on) {
    check_limit(mapped_count_ += traced_.size(), vm::limits::live_values, "live references at all its calls");
    StackMap map{};
    ArenaVector<SpilledRoot> spilled;
    for (const Instruction* value : traced_) {
      const bool is_interior = value->type == ValueType::Byref;
      const Register number = state_.find(value);
      if (goes_on && number != no_register)
        (is_interior ? map.interior_registers : map.reference_registers) |= set_of(number);
      if (state_.is_in_home(value)) spilled.push_back(arena_, {home_of(value), is_interior});
    }
    map.spilled = {spilled.begin(), spilled.size()};
    return map;
  }

  std::span<const Move> reconcile(const Block* from, const Edge& edge) {
    const Block* to = edge.target;
    const RegisterState& exit = *exits_[from->id];
    const RegisterState& entry = *entries_[to->id];
    liveness_.for_each_live_in(to, [&](const Instruction* value) {
      if (const Register number = entry.find(value); number != no_register) {
        parallel_.push_back({Storage::in(number), locate(value, exit), room_for(value)});
      }
      if (!entry.is_in_home(value) || exit.is_in_home(value)) return;
      parallel_.push_back({home_of(value), locate(value, exit), room_for(value)});
      save_weights_[value->id] += from->weight * edge.probability;
    });
    for (const Instruction* phi = to->first; phi->is(Opcode::Phi); phi = phi->next) {
      parallel_.push_back({locate(phi, entry), locate(phi->operand(liveness_.way_in(from, to)), exit), room_for(phi)});
    }
    sequence_moves(parallel_, moves_);
    return take_moves();
  }

  Graph& graph_;
  Arena& arena_;
  const Machine& machine_;
  const RegisterSet usable_;
  const Liveness& liveness_;
  std::span<const bool> is_saved_early_;
  std::span<float> save_weights_;  // By id: how often each value is stored in its home.
  std::span<Storage> homes_;
  std::span<const RegisterState*> entries_;
  std::span<const RegisterState*> exits_;
  std::vector<Storage> free_homes_;
  Allocation result_{};

  Block* block_ = nullptr;
  uint32_t position_ = 0;
  std::vector<const Liveness::BlockFacts*> loops_;
  RegisterState state_;
  std::vector<Instruction*> traced_;   // The live references and byrefs.
  ScratchVector<Move> moves_{arena_};  // To make before the next instruction.
  ScratchVector<Move> parallel_{arena_};
  size_t mapped_count_ = 0;
};

}  // namespace

Allocation allocate_registers(Graph& graph, bool uses_callee_saved) {
  const Liveness liveness(graph);
  Allocator first(graph, liveness, uses_callee_saved);
  const Allocation allocation = first.run();
  const std::span<const bool> is_saved_early = uses_callee_saved ? first.find_early_saves() : std::span<const bool>();
  return is_saved_early.empty() ? allocation : Allocator(graph, liveness, true, is_saved_early).run();
}

}  // namespace hunch::jit
