#pragma once

#include <atomic>
#include <initializer_list>
#include <memory>
#include <vector>

#include "base/arena_vector.h"
#include "jit/ir/instruction.h"
#include "vm/jit_interface/assumptions.h"
#include "vm/jit_interface/layouts.h"

// The IR is a control-flow graph of SSA values, beside frame slots that are reached by loads and stores.
//
// Exceptions. A block in a protected region has an implicit edge to that region's landing pad, which may be taken
// anywhere in the block. So a pad may use only values from blocks that strictly dominate all the blocks that throw
// to it, it has no phis and no predecessors, and whatever else it needs it loads from slots. A pad lies in the
// enclosing region, so whatever an outer pad needs is live at an inner one, and the unwinder may enter either.
namespace hunch::jit {

struct Region {
  Region* parent;
  Block* landing_pad;
  vm::ClauseKind kind;
  vm::Type* caught_type;

  // A filter is compiled apart, when first needed, and works on this frame's variables.
  vm::Method* filter_method;
  uint32_t filter_il_offset;
  std::span<Slot*> filter_variables;  // Null where the filter does not touch one. Empty if they were adopted.
};

struct Edge {
  Block* target;
  float probability;
  // If the profile says that the edge has never been taken, the count that says so.
  std::atomic<uint32_t>* unseen_count = nullptr;
};

// Visits a block's instructions. The current one may be removed, and those inserted just after it are skipped.
class InstructionIterator {
 public:
  explicit InstructionIterator(Instruction* start) : current_(start), next_(start ? start->next : nullptr) {}
  Instruction* operator*() const { return current_; }
  void operator++() { *this = InstructionIterator(next_); }
  bool operator!=(const InstructionIterator& other) const { return current_ != other.current_; }

 private:
  Instruction* current_;
  Instruction* next_;
};

struct Block {
  uint32_t id;  // Dense within the graph, for side tables.
  Instruction* first;
  Instruction* last;
  ArenaVector<Edge> successors;
  ArenaVector<Block*> predecessors;  // One for each incoming edge, in the order of phi operands.
  Region* region;
  float weight = 1;  // Expected runs for each call of the method.
  bool is_cold;      // Set by block layout, which puts such blocks last.

  InstructionIterator begin() const { return InstructionIterator(first); }
  InstructionIterator end() const { return InstructionIterator(nullptr); }
  Block* successor(size_t index) const { return successors[index].target; }
  Block* landing_pad() const { return region ? region->landing_pad : nullptr; }
  bool is_landing_pad() const { return first && first->is(Opcode::Catch); }
  bool is_side_exit() const { return last->previous && last->previous->is(Opcode::SideExit); }
  bool is_terminated() const { return last && last->has_effect(effect::terminates); }
  bool contains(Opcode opcode) const;
  size_t index_of_predecessor(const Block* predecessor) const;

  // Inserts before `position`, or at the end if that is null.
  void insert(Instruction* instruction, Instruction* position);
};

// What probing code saw of an object, at a cast or where it is passed to a call.
struct Observation {
  Instruction* object;
  Origin origin;
  vm::TargetHistogram* histogram;
};

// A variable that OSR code has on trial: see settle_moved_variables.h.
struct MovedVariable {
  Instruction* address;
  int32_t old_offset;
};

// What the vectoriser made of a loop.
struct LoopNote {
  Origin origin;
  uint32_t width;  // How many trips it does at once, or 0 if it is refused for this reason.
  std::string_view refusal;
};

class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  Arena arena;
  // The entry block comes first, has no predecessors and lies in no region. When code is generated this is the
  // layout, and every other block must come after some block that has an edge to it.
  std::vector<Block*> blocks;
  std::vector<Slot*> slots;
  std::span<const ValueType> parameter_types;
  std::vector<Observation> observations;
  std::vector<MovedVariable> moved_variables;
  std::vector<LoopNote> loop_notes;
  vm::Assumptions assumptions;
  ValueType vector_type = ValueType::Void;  // The one that loops may be vectorised with.
  bool is_relocatable = false;              // See Portability for these two.
  bool is_ahead_of_time = false;
  bool saves_contexts = false;  // It has imported the start of an async method.

  Block* entry() const { return blocks.front(); }
  bool contains(Opcode opcode) const;
  uint32_t block_id_limit() const { return next_block_id_; }
  uint32_t instruction_id_limit() const { return next_instruction_id_; }
  uint32_t slot_id_limit() const { return next_slot_id_; }

  // The block is not yet listed in `blocks`.
  Block* make_block(Region* region);
  Block* add_block(Region* region);
  // Returns the new slot's address.
  Instruction* add_slot(const vm::ValueLayout& layout);

  // The instruction is not yet in a block.
  Instruction* make(Opcode opcode, ValueType type, std::span<Instruction* const> operands);
  Instruction* make(Opcode opcode, ValueType type, std::initializer_list<Instruction*> operands = {}) {
    return make(opcode, type, std::span(operands.begin(), operands.size()));
  }
  Instruction* clone(const Instruction* original);
  void append_operand(Instruction* instruction, Instruction* operand);

  Instruction* constant(ValueType type, int64_t bits, Symbol symbol = Symbol::None, const void* payload = nullptr);
  Instruction* i32(int64_t value) { return constant(ValueType::I32, value); }
  Instruction* i64(int64_t value) { return constant(ValueType::I64, value); }
  Instruction* zero(ValueType type) { return constant(type, 0); }
  Instruction* floating_point(ValueType type, double value);
  Instruction* type_constant(vm::Type* type) { return address_constant(type, Symbol::Type); }
  Instruction* method_constant(vm::Method* method) { return address_constant(method, Symbol::Method); }
  Instruction* address_constant(const void* address, Symbol symbol = Symbol::Data) {
    return constant(ValueType::I64, reinterpret_cast<int64_t>(address), symbol, address);
  }

  Instruction* link_constant(Symbol symbol, const void* subject) {
    return constant(ValueType::I64, value_of({symbol, subject}), symbol, subject);
  }

  // Gives the call a copy of its site, to change.
  CallSite& edit_site(Instruction* call);

  // The caller appends an operand to each phi of `to`.
  void add_edge(Block* from, Block* to, float probability = 1);
  // Moves what follows `instruction`, and the outgoing edges, to a new block. The old block is left open.
  Block* split_after(Instruction* instruction);

 private:
  struct ConstantTable;

  std::unique_ptr<ConstantTable> constants_;
  uint32_t next_block_id_ = 0;
  uint32_t next_instruction_id_ = 0;
  uint32_t next_slot_id_ = 0;
};

// Takes an instruction out of its block.
void remove(Instruction* instruction);

// Removes `instruction`; its users see `value` from now on.
void replace(Instruction* instruction, Instruction* value);

// Removes the edge, and its operand from each phi of the target. The caller mends the terminator.
void remove_edge(Block* from, size_t successor_index);

}  // namespace hunch::jit
