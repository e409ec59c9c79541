#include "jit/passes/promote_slots.h"

#include <cmath>

#include "jit/analysis/liveness.h"
#include "jit/analysis/slot_uses.h"
#include "jit/ir/fold.h"
#include "jit/ir/vector_builder.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// One piece of a slot.
struct Variable {
  Instruction* slot_address;
  vm::Piece piece;
  ArenaVector<Block*> stored_in;
  ArenaVector<Block*> loaded_in;  // Before any store in the same block.
  float accesses;                 // Weighed by the loops around them. Counted only in a crowded graph.
  ArenaVector<Block*> pads;       // Those that load it, for which it stays in memory.
  ArenaVector<Instruction*> kept_stores;
  Instruction* value;  // At the point that renaming has reached; null if there is none yet.

  bool stays_in_memory() const { return !pads.empty(); }
};

// A phi, or a pad's load, that gives a variable its value at the start of a block.
struct Merge {
  Variable* variable;
  Instruction* instruction;
};

struct Access {
  Variable* variable;
  Instruction* instruction;
};

// The `index`th edge into a join that has merges.
struct Inflow {
  const Block* join;
  size_t index;
};

struct BlockState {
  uint32_t first_access;
  uint32_t access_count;
  ArenaVector<Merge> merges;
  ArenaVector<Inflow> inflows;   // Of its successors.
  ArenaVector<Block*> frontier;  // The joins where the block's dominance ends.
  const Variable* last_merged;
};

class Promoter {
 public:
  Promoter(Graph& graph, ControlFlow& flow)
      : graph_(graph), flow_(flow), users_(find_slot_users(graph.blocks)), uses_(classify_slots(graph, users_)) {}

  bool changed = false;
  bool freed_an_address = false;
  bool must_repeat = false;  // It has promoted nothing, having found that some slots should stay.

  void run() {
    if (std::all_of(uses_.begin(), uses_.end(), [](SlotUse use) { return use == SlotUse::InMemory; })) return;
    variables_of_slot_ = arena_.array<std::span<Variable>>(graph_.slot_id_limit());
    accesses_.reserve(users_.size());
    for (Instruction* user : users_) {
      const Block* block = user->block;
      const Instruction* before = user->previous;
      const Instruction* after = user->next;
      const auto first_part = [&] { return before ? before->next : block->first; };
      split_access(user);
      for (InstructionIterator part(first_part()); *part != after; ++part) split_vector(*part);
      for (Instruction* part = first_part(); part != after; part = part->next) note_access(part);
    }
    if (variables_.empty() || replace_accesses()) remove_slots();
  }

 private:
  SlotUse use_of(const Instruction* base) const {
    return base->is(SlotAddress) ? uses_[base->slot->id] : SlotUse::InMemory;
  }

  // Leaves a promoted slot with nothing but loads and stores whose base is its own address.
  void split_access(Instruction* access) {
    if (access->opcode < Load || access->opcode > Clear) return;
    const auto [base, offset] = strip_offsets(access->operand(0));
    const bool is_promoted = use_of(base) == SlotUse::ByPieces;
    if (use_of(base) == SlotUse::Unread) {
      freed_an_address |= access->is(Copy) || holds_slot_address(access);
      remove(access);
    } else if (access->is(Copy)) {
      if (is_promoted || use_of(strip_offsets(access->operand(1)).base) == SlotUse::ByPieces) split_copy(access);
    } else if (is_promoted && access->is(Clear)) {
      split_clear(access, base, offset);
    } else if (is_promoted) {
      access->set_operand(0, base);
      access->immediate += offset;
    }
  }

  void split_vector(Instruction* access) {
    if ((!access->is(Load) && !access->is(Store)) || access->scalar != Scalar::V128) return;
    Instruction* base = access->operand(0);
    if (use_of(base) != SlotUse::ByPieces || !spans_floats(*base->slot->layout, access->immediate, access->scalar))
      return;
    Builder builder(graph_, access);
    const VectorBuilder floats(builder, ValueType::V128, Scalar::F32);
    std::array<Instruction*, 4> lanes{};
    for (uint32_t i = 0; i < lanes.size(); i++) {
      const int64_t offset = access->immediate + int64_t{i} * floats.lane_size();
      if (access->is(Load)) {
        lanes[i] = builder.load(Scalar::F32, base, offset);
      } else {
        builder.store(Scalar::F32, base, offset, floats.extract(access->operand(1), i));
      }
    }
    changed = true;
    if (access->is(Load)) return replace(access, floats.join(lanes));
    remove(access);
  }

  static bool holds_slot_address(const Instruction* access) {
    return access->is(Store) && strip_offsets(access->operand(1)).base->is(SlotAddress);
  }

  void split_copy(Instruction* copy) {
    Builder builder(graph_, copy);
    for (const vm::Piece& piece : copy->layout->pieces) {
      Instruction* value = builder.load(piece.scalar, copy->operand(1), piece.offset);
      builder.store(piece.scalar, copy->operand(0), piece.offset, value);
    }
    remove(copy);
    changed = true;
  }

  void split_clear(Instruction* clear, Instruction* slot_address, int64_t offset) {
    Builder builder(graph_, clear);
    for (const vm::Piece& piece : slot_address->slot->layout->pieces) {
      if (piece.offset < offset || piece.offset >= offset + clear->layout->size) continue;
      builder.store(piece.scalar, slot_address, piece.offset, graph_.zero(value_type_of(piece.scalar)));
    }
    remove(clear);
    changed = true;
  }

  // The variable that `instruction` loads or stores, or null.
  Variable* variable_of(const Instruction* instruction) {
    if (!instruction->is(Load) && !instruction->is(Store)) return nullptr;
    Instruction* base = instruction->operand(0);
    if (use_of(base) != SlotUse::ByPieces) return nullptr;
    const vm::ValueLayout& layout = *base->slot->layout;
    std::span<Variable>& variables = variables_of_slot_[base->slot->id];
    if (variables.empty()) {
      variables = arena_.array<Variable>(layout.pieces.size());
      for (size_t i = 0; i < variables.size(); i++) {
        variables[i] = {base, layout.pieces[i]};
        variables_.push_back(arena_, &variables[i]);
      }
    }
    return &variables[piece_holding(layout, instruction->immediate, 1) - layout.pieces.data()];
  }

  void note_access(Instruction* access) {
    Variable* variable = variable_of(access);
    if (!variable) return;
    accesses_.push_back({variable, access});
    const auto ends_with_block = [&](const ArenaVector<Block*>& blocks) {
      return !blocks.empty() && blocks[blocks.size() - 1] == access->block;
    };
    if (ends_with_block(variable->stored_in)) return;
    // A store to part of a vector keeps the rest.
    const bool reads = access->is(Load) || size_of(access->scalar) < size_of(variable->piece.scalar);
    if (reads && !ends_with_block(variable->loaded_in)) variable->loaded_in.push_back(arena_, access->block);
    if (access->is(Store)) variable->stored_in.push_back(arena_, access->block);
  }

  BlockState& state_of(const Block* block) const { return states_[dominators_->position(block)]; }

  // Returns false if it has crowded slots out instead.
  bool replace_accesses() {
    dominators_ = &flow_.dominators();
    states_ = arena_.array<BlockState>(dominators_->order().size());
    for (size_t i = accesses_.size(); i-- > 0;) {
      BlockState& state = state_of(accesses_[i].instruction->block);
      state.first_access = i;
      state.access_count++;
    }
    if (std::ranges::any_of(variables_, may_merge)) {
      LiveRange range(graph_, *dominators_);
      if (is_crowded(range) && crowd_out(range)) return false;
      place_merges(range);
    }
    shadowed_.reserve(states_.size() + accesses_.size());
    dominators_->walk([&](Block* block) { rename(block); }, [&](Block*) { leave_scope(); });
    drop_stores_that_reach_no_pad();
    return true;
  }

  // A reference that is overwritten may be freed, and a store to a vector may keep part of it, so those stay.
  void drop_stores_that_reach_no_pad() {
    std::optional<LiveRange> range;
    for (const Variable* variable : variables_) {
      const Scalar scalar = variable->piece.scalar;
      if (!variable->stays_in_memory() || vm::is_traced(scalar) || vm::is_vector(scalar)) continue;
      if (!range) range.emplace(graph_, *dominators_);
      range->restart();
      for (const Block* block : variable->stored_in) range->add_definition(block);
      for (Block* pad : variable->pads) range->add_use(pad);
      for (Instruction* store : variable->kept_stores) {
        if (range->is_live_out(store->block)) continue;
        remove(store);
        changed = true;
      }
    }
  }

  static bool may_merge(const Variable* variable) {
    return !variable->loaded_in.empty() && !variable->stored_in.empty();
  }

  // Returns how many blocks it has, or more than `enough`.
  static size_t find_range(const Variable& variable, LiveRange& range, size_t enough = SIZE_MAX) {
    range.restart();
    for (const Block* block : variable.stored_in) range.add_definition(block);
    for (Block* block : variable.loaded_in) range.add_use(block, enough);
    return range.blocks().size();
  }

  size_t room() const { return tuning::free_live_blocks + tuning::max_live_variables * states_.size(); }

  bool is_crowded(LiveRange& range) const {
    if (std::ranges::count_if(variables_, may_merge) * states_.size() <= room()) return false;
    size_t total = 0;
    return std::ranges::any_of(variables_, [&](const Variable* variable) {
      return may_merge(variable) && (total += find_range(*variable, range)) > room();
    });
  }

  // Keeps in memory the variables that are live for long and seldom used. Returns whether there were any.
  bool crowd_out(LiveRange& range) {
    const Loops& loops = flow_.loops();
    for (const auto [variable, access] : accesses_) {
      const Loop* loop = loops.loop_of(access->block);
      variable->accesses += std::pow(tuning::accesses_per_loop, static_cast<float>(loop ? loop->depth : 0));
    }
    std::ranges::sort(variables_, std::greater<>(), [](const Variable* variable) {
      return std::pair(variable->accesses, variable->slot_address->id);
    });
    size_t left = room();
    for (const Variable* variable : variables_) {
      Slot* slot = variable->slot_address->slot;
      if (!may_merge(variable) || slot->is_crowded_out) continue;
      // Only loops can earn a variable more than its own blocks' share, and what they earn comes out of the room.
      const auto least = static_cast<size_t>(tuning::live_blocks_per_access) *
                         (variable->loaded_in.size() + variable->stored_in.size());
      const auto allowed = static_cast<size_t>(
          std::min(tuning::live_blocks_per_access * variable->accesses, static_cast<float>(least + left)));
      const size_t size = find_range(*variable, range, allowed);
      left -= std::min(left, size - std::min(size, least));
      if (size > allowed) slot->is_crowded_out = must_repeat = true;
    }
    return must_repeat;
  }

  void find_frontiers() {
    for (Block* join : dominators_->order()) {
      const auto climb = [&](const Block* block) {
        for (; block != dominators_->parent(join); block = dominators_->parent(block)) {
          ArenaVector<Block*>& frontier = state_of(block).frontier;
          if (!frontier.empty() && frontier[frontier.size() - 1] == join) return;
          frontier.push_back(arena_, join);
        }
      };
      for (const Block* predecessor : join->predecessors) climb(predecessor);
      for (const Block* thrower : dominators_->throwers(join)) climb(thrower);
    }
  }

  // Values merge at the iterated frontier of a variable's stores, where it is live.
  void place_merges(LiveRange& range) {
    find_frontiers();
    std::vector<Block*> pending;
    for (Variable* variable : variables_) {
      if (!may_merge(variable)) continue;
      find_range(*variable, range);
      pending.assign(variable->stored_in.begin(), variable->stored_in.end());
      while (!pending.empty()) {
        const Block* block = pending.back();
        pending.pop_back();
        for (Block* join : state_of(block).frontier) {
          if (!range.is_live_in(join) || std::exchange(state_of(join).last_merged, variable) == variable) continue;
          add_merge(variable, join);
          pending.push_back(join);
        }
      }
    }
  }

  void add_merge(Variable* variable, Block* join) {
    const ValueType type = value_type_of(variable->piece.scalar);
    Instruction* merge = nullptr;
    if (join->is_landing_pad()) {
      variable->pads.push_back(arena_, join);
      merge = graph_.make(Load, type, {variable->slot_address});
      merge->scalar = variable->piece.scalar;
      merge->immediate = variable->piece.offset;
    } else {
      merge = graph_.make(Phi, type);
      merge->operand_count = join->predecessors.size();
      merge->operand_storage = graph_.arena.array<Instruction*>(merge->operand_count).data();
    }
    merge->origin = join->first->origin;
    if (state_of(join).merges.empty()) {
      for (size_t i = 0; i < join->predecessors.size(); i++)
        state_of(join->predecessors[i]).inflows.push_back(arena_, {join, i});
    }
    state_of(join).merges.push_back(arena_, {variable, merge});
  }

  Instruction* value_of(const Variable* variable) {
    return variable->value ? variable->value->resolved() : graph_.zero(value_type_of(variable->piece.scalar));
  }

  void assign(Variable* variable, Instruction* value) {
    shadowed_.push_back({variable, variable->value});
    variable->value = value;
  }

  void leave_scope() {
    for (; shadowed_.back().variable; shadowed_.pop_back()) {
      shadowed_.back().variable->value = shadowed_.back().instruction;
    }
    shadowed_.pop_back();
  }

  void rename(Block* block) {
    shadowed_.push_back({});
    const BlockState& state = state_of(block);
    Instruction* body = state.merges.empty() ? nullptr : start_of_body(block);
    for (const auto& [variable, merge] : state.merges) {
      block->insert(merge, body);
      assign(variable, merge);
    }
    for (const auto& [variable, access] : std::span(accesses_).subspan(state.first_access, state.access_count)) {
      if (access->is(Load)) {
        rename_load(access, variable);
      } else {
        rename_store(access, variable);
      }
    }
    for (const auto [join, index] : state.inflows) {
      for (const auto& [variable, phi] : state_of(join).merges) phi->set_operand(index, value_of(variable));
    }
  }

  static uint32_t lane_index(const Instruction* access, const Variable* vector) {
    return (access->immediate - vector->piece.offset) / size_of(access->scalar);
  }

  void rename_load(Instruction* load, const Variable* variable) {
    Builder builder(graph_, load);
    Instruction* value = value_of(variable);
    if (is_vector(value->type) && load->type != value->type) {
      const VectorBuilder vectors(builder, value->type, load->scalar);
      const uint32_t index = lane_index(load, variable);
      value = is_vector(load->type) ? vectors.half(value, index) : vectors.extract(value, index);
    } else if (size_of(load->scalar) < size_of(variable->piece.scalar)) {
      const int64_t low_bit = (load->immediate - variable->piece.offset) * 8;
      value = builder.binary(ShiftRight, value, graph_.i32(low_bit), Flag::Unsigned);
      if (value->type == ValueType::I64) value = builder.emit(Truncate, ValueType::I32, {value});
    }
    // Trading one load in a pad for another is no progress.
    changed |= !variable->stays_in_memory() || value->block != load->block || !load->block->is_landing_pad();
    replace(load, load->scalar == variable->piece.scalar ? value : reinterpret(builder, value, load->scalar));
  }

  void rename_store(Instruction* store, Variable* variable) {
    Builder builder(graph_, store);
    Instruction* value = store->operand(1);
    if (vm::is_vector(variable->piece.scalar) && store->scalar != variable->piece.scalar) {
      const VectorBuilder vectors(builder, value_type_of(variable->piece.scalar), store->scalar);
      const uint32_t index = lane_index(store, variable);
      value = is_vector(value->type) ? vectors.with_half(value_of(variable), index, value)
                                     : vectors.insert(value_of(variable), index, value);
    }
    assign(variable, reinterpret(builder, value, variable->piece.scalar));
    if (variable->stays_in_memory()) return variable->kept_stores.push_back(arena_, store);
    freed_an_address |= holds_slot_address(store);
    remove(store);
    changed = true;
  }

  void remove_slots() {
    for (const Variable* variable : variables_) {
      if (variable->stays_in_memory()) uses_[variable->slot_address->slot->id] = SlotUse::InMemory;
    }
    if (std::erase_if(graph_.slots, [&](const Slot* slot) { return uses_[slot->id] != SlotUse::InMemory; }) == 0)
      return;
    changed = true;
    for (Instruction* address : users_) {
      if (address->is(Address) && use_of(strip_offsets(address).base) != SlotUse::InMemory) remove(address);
    }
  }

  Graph& graph_;
  ControlFlow& flow_;
  Arena arena_;
  const std::vector<Instruction*> users_;
  std::vector<SlotUse> uses_;
  std::span<std::span<Variable>> variables_of_slot_;
  ArenaVector<Variable*> variables_;
  std::vector<Access> accesses_;  // Those of one block are together, and in order.
  const Dominators* dominators_ = nullptr;
  std::span<BlockState> states_;
  std::vector<Merge> shadowed_;  // The values to restore on leaving each block. An empty entry starts a block's.
};

}  // namespace

bool promote_slots(Graph& graph, ControlFlow& flow) {
  bool changed = flow.order_blocks();
  while (!graph.slots.empty()) {
    Promoter promoter(graph, flow);
    promoter.run();
    changed |= promoter.changed;
    if (!promoter.freed_an_address && !promoter.must_repeat) break;
    // What went through the address becomes a plain access to its slot.
    for (const Block* block : graph.blocks) {
      for (Instruction* instruction : *block) fold(graph, instruction);
    }
  }
  return changed;
}

}  // namespace hunch::jit
