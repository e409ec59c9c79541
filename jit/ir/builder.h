#pragma once

#include "jit/ir/graph.h"

namespace hunch::vm {
enum class FailureKind : uint8_t;
enum class Helper : uint8_t;
}  // namespace hunch::vm

namespace hunch::jit {

// Adds instructions at a position in a graph, folding each as it goes (see fold.h).
class Builder {
 public:
  explicit Builder(Graph& graph) : graph(graph) {}
  // Inserts before `position`, under its origin.
  Builder(Graph& graph, Instruction* position) : graph(graph), origin(position->origin) {
    move_to(position->block, position);
  }

  Graph& graph;
  Origin origin = {};

  Block* block() const { return block_; }
  void move_to(Block* block, Instruction* position = nullptr) {
    block_ = block;
    position_ = position;
  }

  // Inserts `instruction` unless it folds. Returns what stands for it.
  Instruction* add(Instruction* instruction);
  Instruction* emit(Opcode opcode, ValueType type, std::initializer_list<Instruction*> operands = {},
                    Flag flags = Flag::None);
  Instruction* emit_with_immediate(Opcode opcode, ValueType type, std::initializer_list<Instruction*> operands,
                                   int64_t immediate);
  // `payload` is the opcode's class, method, field or layout.
  Instruction* emit_with_payload(Opcode opcode, ValueType type, std::initializer_list<Instruction*> operands,
                                 const void* payload, Flag flags = Flag::None);

  // The result has the type of the first operand.
  Instruction* binary(Opcode opcode, Instruction* left, Instruction* right, Flag flags = Flag::None) {
    return emit(opcode, left->type, {left, right}, flags);
  }
  Instruction* compare(Condition condition, Instruction* left, Instruction* right);
  Instruction* select(Condition condition, Instruction* left, Instruction* right, Instruction* if_true,
                      Instruction* if_false);
  // Leaves `value` alone unless `scalar` is under 32 bits.
  Instruction* narrow(Scalar scalar, Instruction* value);
  // Leaves `value` alone unless it is an I32.
  Instruction* widen(Instruction* value, Flag signedness = Flag::None);

  // Addresses made from a Ref or Byref are Byrefs. Loads and stores absorb them.
  Instruction* address(Instruction* base, int64_t offset);
  Instruction* element_address(Instruction* base, Instruction* index, uint32_t element_size, int64_t offset,
                               Flag flags = Flag::None);
  Instruction* load(Scalar scalar, Instruction* base, int64_t offset = 0, Flag flags = Flag::None);
  // Adds the Barrier flag where the value is a reference.
  void store(Scalar scalar, Instruction* base, int64_t offset, Instruction* value, Flag flags = Flag::None);
  void copy(const vm::ValueLayout& layout, Instruction* to, Instruction* from);
  void clear(const vm::ValueLayout& layout, Instruction* to);

  void null_check(Instruction* pointer) { emit(Opcode::NullCheck, ValueType::Void, {pointer}); }
  void throw_if(Condition condition, Instruction* left, Instruction* right, vm::FailureKind kind);
  Instruction* type_of(Instruction* object) { return emit(Opcode::TypeOf, ValueType::I64, {object}); }
  Instruction* call_runtime(vm::Helper helper, ValueType type, std::initializer_list<Instruction*> arguments);
  // Returns one value for each of `site.results`; the call itself is the first, and is there even with none.
  std::span<Instruction*> call(const CallSite& site, std::span<Instruction* const> operands);

  void jump(Block* target);
  void branch(Condition condition, Instruction* left, Instruction* right, Block* if_true, Block* if_false,
              float probability = 0.5F);
  void unreachable() { emit(Opcode::Unreachable, ValueType::Void); }

 private:
  Instruction* emit_with_condition(Opcode opcode, ValueType type, std::initializer_list<Instruction*> operands,
                                   Condition condition, int64_t immediate = 0);

  Block* block_ = nullptr;
  Instruction* position_ = nullptr;
};

}  // namespace hunch::jit
