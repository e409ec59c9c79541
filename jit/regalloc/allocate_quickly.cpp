#include "jit/regalloc/allocate_quickly.h"

#include "base/arena_allocator.h"
#include "jit/policy/method_limits.h"
#include "jit/regalloc/convention.h"
#include "jit/regalloc/last_uses.h"
#include "jit/regalloc/parallel_moves.h"

namespace hunch::jit {
namespace {

class QuickAllocator {
 public:
  QuickAllocator(Graph& graph, LastUses& uses)
      : graph_(graph), arena_(graph.arena), uses_(uses), places_(arena_.array<Place>(graph.instruction_id_limit())) {
    result_.assignments = arena_.array<Assignment>(graph.instruction_id_limit());
    result_.edge_moves = arena_.array<std::span<std::span<const Move>>>(graph.block_id_limit());
    moves_.reserve(8);
    traced_.reserve(8);
  }

  Allocation run() {
    receive_parameters();
    for (const Block* block : graph_.blocks) allocate_block(block);
    return result_;
  }

 private:
  // Where a live value is. At least one of the first two holds.
  struct Place {
    bool is_in_register;
    bool is_in_home;
    Register number;
    Storage::Kind home_kind;
    uint32_t home_index;
  };

  Place& place_of(const Instruction* value) const { return places_[value->id]; }

  void receive_parameters() {
    for_each_parameter(graph_.parameter_types, graph_.entry()->first, [&](const Instruction* parameter, Storage place) {
      if (place.is_register()) return put(place.index, parameter);
      place_of(parameter) = {.is_in_home = true, .home_kind = place.kind, .home_index = place.index};
    });
  }

  void allocate_block(const Block* block) {
    traced_.clear();
    uses_.enter(block, [&](const Instruction* live_in) {
      place_of(live_in).is_in_home = true;
      if (is_traced(live_in->type)) traced_.push_back(live_in);
    });
    for (Instruction* instruction = block->first; instruction; instruction = instruction->next) {
      Assignment& assignment = result_.assignments[instruction->id];
      switch (instruction->opcode) {
        case Opcode::Phi: place_of(instruction).is_in_home = true; break;
        case Opcode::Parameter:
        case Opcode::CallResult:
        case Opcode::Jump: break;
        case Opcode::Call: allocate_call(instruction, assignment); break;
        case Opcode::Return: pass_operands(instruction); break;
        default: allocate_plain(instruction, assignment); break;
      }
      assignment.moves = take_moves();
      if (instruction->type != ValueType::Void) finish_definition(instruction, assignment);
    }
    const auto edges = result_.edge_moves[block->id] = arena_.array<std::span<const Move>>(block->successors.size());
    for (size_t i = 0; i < edges.size(); i++) {
      if (block->successor(i)->first->is(Opcode::Phi)) edges[i] = fill_phis(block, block->successor(i));
    }
    while (occupied_ != 0) release(first_of(occupied_));
  }

  std::span<const Move> take_moves() {
    if (moves_.empty()) return {};
    const std::span<const Move> taken = arena_.copy(moves_);
    moves_.clear();
    return taken;
  }

  void allocate_plain(const Instruction* instruction, Assignment& assignment) {
    const bool is_access = instruction->is(Opcode::Load) || instruction->is(Opcode::Store);
    const Demands demands = is_access ? Demands{} : demands_of(instruction);
    result_.moves_stack_pointer |= instruction->is(Opcode::StackAllocate);
    for (RegisterSet left = demands.clobbers & occupied_; left != 0; left &= left - 1) evict(first_of(left));

    const std::span<Instruction*> operands = LastUses::operands_of(instruction);
    RegisterSet locked = demands.clobbers;
    for (const Instruction* operand : operands) {
      if (place_of(operand).is_in_register) locked |= set_of(place_of(operand).number);
    }
    RegisterSet dying = 0;
    for (size_t i = 0; i < operands.size(); i++) {
      const Instruction* operand = operands[i];
      if (operand->is_floating() && needs_no_register(instruction, i, graph_.is_relocatable)) {
        assignment.operands[i] = no_register;
        continue;
      }
      const RegisterSet held = set_of(assignment.operands[i] = load(operand, locked));
      locked |= held;
      if (operand->is_floating() || uses_.of(operand).last_user == instruction) dying |= held;
    }

    const bool has_result = instruction->type != ValueType::Void;
    if (has_result) assignment.result = choose_register(instruction, locked, demands.writes_result_early ? 0 : dying);
    if (!traced_.empty()) {
      if (instruction->has_effect(effect::collects)) {
        assignment.stack_map = map_stack(true);
      } else if (instruction->block->region && instruction->has_effect(effect::throws)) {
        assignment.stack_map = map_stack(false);
      }
    }
    retire_operands(instruction);
    if (has_result) put(assignment.result, instruction);
  }

  void allocate_call(Instruction* call, Assignment& assignment) {
    result_.used_callee_saved |= machine_.callee_saved & ~registers_kept_by(*call->call);
    for (RegisterSet left = occupied_; left != 0; left &= left - 1) {
      if (uses_.of(occupants_[first_of(left)]).last_user != call) save(first_of(left));
    }
    pass_operands(call);
    retire_operands(call);
    while (occupied_ != 0) release(first_of(occupied_));
    if (!traced_.empty() && call->call->kind != CallKind::Leaf) assignment.stack_map = map_stack(true);
    for_each_result(call, [&](const Instruction* result, Register number) { put(number, result); });
  }

  // Stores overwrite no source and loads read no register, so only the moves between them need putting in order.
  void pass_operands(const Instruction* instruction) {
    for_each_passed(instruction, [&](const Instruction* operand, Storage to) {
      const Storage from = locate(operand);
      if (!to.is_register()) {
        result_.outgoing_count = std::max(result_.outgoing_count, to.index + 1);
        moves_.emplace_back(to, from);
      } else if (!from.is_register()) {
        loads_.emplace_back(to, from);
      } else if (from.index != to.index) {
        parallel_.emplace_back(to, from);
      }
    });
    if (!parallel_.empty()) sequence_moves(parallel_, moves_);
    for (const Move& load : loads_) moves_.push_back(load);
    loads_.clear();
  }

  std::span<const Move> fill_phis(const Block* from, const Block* to) {
    const size_t way_in = to->index_of_predecessor(from);
    for (const Instruction* phi = to->first; phi->is(Opcode::Phi); phi = phi->next)
      parallel_.emplace_back(home_of(phi), locate(phi->operand(way_in)));
    sequence_moves(parallel_, moves_);
    return take_moves();
  }

  void finish_definition(const Instruction* value, Assignment& assignment) {
    const LastUses::Value& facts = uses_.of(value);
    if (is_traced(value->type)) traced_.push_back(value);
    if (!facts.last_user) return retire(value);
    assignment.is_used_once = facts.last_user == value->next && !facts.is_used_again && facts.shared_number == 0;
    if (facts.shared_number != 0 && place_of(value).is_in_register && uses_.is_ever_live_in(value))
      save(place_of(value).number);
  }

  void retire_operands(const Instruction* instruction) {
    for (const Instruction* operand : LastUses::operands_of(instruction)) {
      if (uses_.of(operand).last_user == instruction) retire(operand);
    }
  }

  void retire(const Instruction* value) {
    Place& place = place_of(value);
    if (!place.is_in_register && !place.is_in_home) return;  // It was an operand twice.
    if (place.is_in_register) release(place.number);
    place.is_in_home = false;
    if (is_traced(value->type)) {
      // The evaluation stack makes the newest the likeliest to go.
      *std::find(traced_.rbegin(), traced_.rend(), value) = traced_.back();
      traced_.pop_back();
    }
    if (place.home_kind == Storage::Kind::Spill && may_share_home(value)) free_homes_.push_back(place.home_index);
  }

  bool may_share_home(const Instruction* value) const {
    return uses_.of(value).shared_number == 0 && !value->is(Opcode::Phi);
  }

  Storage home_of(const Instruction* value) {
    Place& place = place_of(value);
    if (place.home_kind == Storage::Kind::None) {
      place.home_kind = Storage::Kind::Spill;
      if (free_homes_.empty() || !may_share_home(value)) {
        place.home_index = result_.spill_count++;
      } else {
        place.home_index = free_homes_.back();
        free_homes_.pop_back();
      }
    }
    return {place.home_kind, place.home_index};
  }

  Storage locate(const Instruction* value) {
    if (value->is_floating()) return Storage::of_floating(value);
    return place_of(value).is_in_register ? Storage::in(place_of(value).number) : home_of(value);
  }

  void put(Register number, const Instruction* value) {
    occupants_[number] = value;
    occupied_ |= set_of(number);
    place_of(value).is_in_register = true;
    place_of(value).number = number;
  }

  void release(Register number) {
    occupied_ &= ~set_of(number);
    place_of(occupants_[number]).is_in_register = false;
  }

  void save(Register number) {
    const Instruction* value = occupants_[number];
    if (!std::exchange(place_of(value).is_in_home, true)) moves_.emplace_back(home_of(value), Storage::in(number));
  }

  void evict(Register number) {
    save(number);
    release(number);
  }

  // A floating value gets a register for this instruction only.
  Register load(const Instruction* value, RegisterSet locked) {
    if (place_of(value).is_in_register) return place_of(value).number;
    const Register number = choose_register(value, locked, 0);
    moves_.emplace_back(Storage::in(number), locate(value));
    if (!value->is_floating()) put(number, value);
    return number;
  }

  // `reusable` registers are locked, but will be free by the time the value is written.
  Register choose_register(const Instruction* value, RegisterSet locked, RegisterSet reusable) {
    const RegisterSet usable = usable_ & class_of(value->type);
    const RegisterSet free = usable & (~(occupied_ | locked) | reusable);
    if (free == 0) return evict_oldest(usable & ~locked);
    const LastUses::Value& facts = uses_.of(value);
    if (facts.is_passed && (free & set_of(facts.passed_in)) != 0) return facts.passed_in;
    return first_of((free & reusable) != 0 ? free & reusable : free);
  }

  Register evict_oldest(RegisterSet candidates) {
    Register oldest = first_of(candidates);
    for (RegisterSet left = candidates; left != 0; left &= left - 1) {
      if (occupants_[first_of(left)]->id < occupants_[oldest]->id) oldest = first_of(left);
    }
    evict(oldest);
    return oldest;
  }

  // A frame that will not go on from here needs no registers: a landing pad reads only homes.
  StackMap map_stack(bool goes_on) {
    check_limit(mapped_count_ += traced_.size(), vm::limits::live_values, "live references at all its calls");
    StackMap map{};
    const std::span<SpilledRoot> spilled = arena_.array<SpilledRoot>(traced_.size());
    size_t count = 0;
    for (const Instruction* value : traced_) {
      const bool is_interior = value->type == ValueType::Byref;
      const Place& place = place_of(value);
      if (goes_on && place.is_in_register)
        (is_interior ? map.interior_registers : map.reference_registers) |= set_of(place.number);
      if (place.is_in_home) spilled[count++] = {home_of(value), is_interior};
    }
    map.spilled = spilled.first(count);
    return map;
  }

  Graph& graph_;
  Arena& arena_;
  LastUses& uses_;
  const Machine& machine_ = machine();
  const RegisterSet usable_ = machine_.allocatable & ~machine_.callee_saved;
  std::span<Place> places_;
  ScratchVector<uint32_t> free_homes_{arena_};
  Allocation result_{};

  RegisterSet occupied_ = 0;
  const Instruction* occupants_[register_limit];
  ScratchVector<const Instruction*> traced_{arena_};  // The live references and byrefs.
  ScratchVector<Move> moves_{arena_};                 // To make before the next instruction.
  ScratchVector<Move> parallel_{arena_};
  ScratchVector<Move> loads_{arena_};
  size_t mapped_count_ = 0;
};

}  // namespace

std::optional<Allocation> allocate_quickly(Graph& graph) {
  LastUses uses(graph);
  if (!uses.find()) return std::nullopt;
  return QuickAllocator(graph, uses).run();
}

}  // namespace hunch::jit
