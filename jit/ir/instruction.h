#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "jit/ir/link.h"
#include "jit/ir/opcodes.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::vm {
class Field;
class Method;
struct TargetHistogram;
}  // namespace hunch::vm

namespace hunch::jit {

using vm::Scalar;
struct Block;

// The collector traces a value by the type of the instruction that made it. An I64 or a Ref may stand wherever a
// Byref is expected; the other directions take a Retype.
enum class ValueType : uint8_t { Void, I32, I64, F32, F64, Ref, Byref, V128, V256 };

constexpr bool is_vector(ValueType type) { return type >= ValueType::V128; }
constexpr bool is_float(ValueType type) { return type == ValueType::F32 || type == ValueType::F64; }
constexpr bool uses_float_register(ValueType type) { return is_float(type) || is_vector(type); }
constexpr bool is_traced(ValueType type) { return type == ValueType::Ref || type == ValueType::Byref; }
constexpr bool is_32_bit(ValueType type) { return type == ValueType::I32 || type == ValueType::F32; }

constexpr ValueType value_type_of(Scalar scalar) {
  using enum ValueType;
  constexpr ValueType types[] = {I32, I32, I32, I32, I32, I64, F32, F64, Ref, Byref, V128, V256};
  return types[static_cast<int>(scalar)];
}

// What holds a whole value of that type.
constexpr Scalar scalar_of(ValueType type) {
  using enum Scalar;
  constexpr Scalar scalars[] = {I32, I32, I64, F32, F64, Ref, Byref, V128, V256};
  return scalars[static_cast<int>(type)];
}

constexpr uint32_t size_of(ValueType type) { return size_of(scalar_of(type)); }

// The last four are unsigned for integers, and also true of NaN for floats, as in IL.
enum class Condition : uint8_t {
  Equal,
  NotEqual,
  Less,
  GreaterEqual,
  Greater,
  LessEqual,
  Below,
  AboveEqual,
  Above,
  BelowEqual,
};

// The condition that holds of operands of type `compared` exactly when `condition` does not.
constexpr Condition negate(Condition condition, ValueType compared) {
  const int opposite = static_cast<int>(condition) ^ 1;
  if (!is_float(compared) || opposite < 2) return static_cast<Condition>(opposite);
  return static_cast<Condition>(opposite < 6 ? opposite + 4 : opposite - 4);
}

// The same test with its operands exchanged.
constexpr Condition mirror(Condition condition) {
  using enum Condition;
  constexpr Condition mirrored[] = {Equal,        NotEqual, Greater,    LessEqual, Less,
                                    GreaterEqual, Above,    BelowEqual, Below,     AboveEqual};
  return mirrored[static_cast<int>(condition)];
}

enum class Rounding : uint8_t { Nearest, Down, Up, TowardZero };
enum class FenceKind : uint8_t { Full, Acquire, Release };

enum class Flag : uint16_t {
  None = 0,
  Unsigned = 1 << 0,
  Volatile = 1 << 1,
  Immutable = 1 << 2,     // Only a Store with this flag, which initialises it, ever writes that memory.
  Barrier = 1 << 3,       // May put a young reference into an old object.
  NotNull = 1 << 4,       // The result is known not to be null.
  ChecksNull = 1 << 5,    // Set by lowering: this access stands in for the null check of its base.
  NeverReturns = 1 << 6,  // A call that always throws.
  Field = 1 << 7,         // An access to a field of its base, which is therefore neither an array nor a string.
  InBounds = 1 << 8,      // An element, or its address, whose index has had a bounds check that may since have gone.
};

constexpr Flag operator|(Flag a, Flag b) { return static_cast<Flag>(static_cast<int>(a) | static_cast<int>(b)); }

// An access this close to null is sure to fault, so it can stand in for a null check.
constexpr int64_t unmapped_bytes = 4096;

// A piece of the stack frame. References in it start null and are reported for as long as the frame lives.
struct Slot {
  uint32_t id;
  const vm::ValueLayout* layout;
  bool is_pinned;   // What it points at must not move.
  bool is_exposed;  // Read from outside the graph: by a filter, by the collector if pinned, or on stack replacement.
  bool is_crowded_out;  // It is not worth promoting, among so many others.
  int32_t frame_offset;
};

// One method of the tree that was inlined into a graph.
struct InlineFrame {
  vm::Method* method;
  const InlineFrame* caller;
  uint32_t caller_il_offset;
  uint32_t depth;
  bool is_last = true;  // Only tail calls lead to it, so its own may leave the frame.
};

struct Origin {
  const InlineFrame* frame;
  uint32_t il_offset;  // It may have vm::forwarding_offset added.

  uint32_t plain_offset() const { return il_offset & ~vm::forwarding_offset; }
};

enum class CallKind : uint8_t {
  Direct,    // To `method`.
  Virtual,   // To the override of `method` for the first operand, which has passed a null check.
  Delegate,  // To the Method* in the last operand, which came from a delegate whose Invoke is `method`.
  Indirect,  // To the Method* in the last operand.
  // The rest call the C function in the last operand, by the platform's convention.
  Leaf,     // It neither blocks, collects nor throws.
  Runtime,  // It runs in managed mode and may leave a pending exception.
  Native,   // It runs in native mode.
};

// Never changed once a Call holds it, so copies of the instruction share it.
struct CallSite {
  CallKind kind;
  vm::Method* method;
  std::span<const ValueType> results;
  std::span<const bool> on_stack;  // For C calls: operands that must not take a register. May be empty.
  vm::TargetHistogram* profile;    // Receiver classes or targets seen here, or null.
  bool is_settled;                 // The inliner has dealt with it.
  bool is_fallback;                // It runs when the guesses miss, so it gets no more of them.
  int32_t guess;                   // The guess that made it a direct call, or -1.
  bool is_droppable;               // It only works out its result.
  bool passes_result_pointer;      // For C calls: the first operand says where the result goes.
  uint8_t frames_left;  // By a tail call, which is a jump: what follows it only returns its results, and never runs.
};

// An operation, and the SSA value that it yields. See opcodes.h for the fields that each opcode uses.
struct Instruction {
  Opcode opcode;
  ValueType type;
  Scalar scalar;
  Condition condition;
  Symbol symbol;
  uint8_t scale;  // 1, 2, 4 or 8 where there is an index.
  Flag flags;
  uint32_t id;  // Dense within the graph, for side tables.
  uint32_t operand_count;
  Instruction** operand_storage;
  int64_t immediate;
  union {
    const void* payload;
    vm::Type* class_type;
    vm::Method* method;
    vm::Field* field;
    Slot* slot;
    const vm::ValueLayout* layout;
    const CallSite* call;
  };
  Origin origin;

  Block* block;
  Instruction* previous;
  Instruction* next;
  // There are no use lists: a replaced value points to its successor, and `operand` follows the pointer.
  Instruction* replacement;

  Instruction* resolved() {
    Instruction* value = this;
    while (value->replacement) value = value->replacement;
    return value;
  }
  Instruction* operand(size_t index) const { return operand_storage[index] = operand_storage[index]->resolved(); }
  Instruction* last_operand() const { return operand(operand_count - 1); }
  void set_operand(size_t index, Instruction* value) const { operand_storage[index] = value; }
  std::span<Instruction*> operands() const {
    for (uint32_t i = 0; i < operand_count; i++) operand(i);
    return {operand_storage, operand_count};
  }

  // Of a Call: its operands, less the target if that is one.
  uint32_t argument_count() const { return operand_count - (call->kind > CallKind::Virtual ? 1 : 0); }
  // The index of an Address, Load or Store, or null.
  Instruction* index() const { return operand_count > (opcode == Opcode::Store ? 2U : 1U) ? last_operand() : nullptr; }

  bool is(Opcode other) const { return opcode == other; }
  bool has(Flag flag) const { return (static_cast<int>(flags) & static_cast<int>(flag)) != 0; }
  void set(Flag flag) { flags = flags | flag; }
  void clear(Flag flag) { flags = static_cast<Flag>(static_cast<int>(flags) & ~static_cast<int>(flag)); }
  Flag signedness() const { return has(Flag::Unsigned) ? Flag::Unsigned : Flag::None; }

  // The opcode's effects, adjusted for the flags.
  uint8_t effects() const {
    uint8_t effects = info_of(opcode).effects;
    if (opcode == Opcode::Poll && immediate != 0) return effects | effect::throws;
    if (opcode == Opcode::Call && call->is_droppable && call->kind == CallKind::Leaf) return effect::unique;
    if (flags == Flag::None) return effects;
    if (has(Flag::ChecksNull)) effects |= effect::check;
    if (has(Flag::Volatile)) effects |= effect::unique | effect::reads | effect::writes | effect::kept;
    if (has(Flag::Immutable)) effects &= ~effect::reads;
    return effects;
  }
  bool has_effect(uint8_t mask) const { return (effects() & mask) != 0; }

  // Constants and slot addresses need no block and no computing.
  bool is_floating() const { return opcode <= Opcode::SlotAddress; }
  bool is_constant() const { return opcode == Opcode::Constant; }
  bool is_symbolic() const { return symbol != Symbol::None; }
  // A constant that is the same in every process, so that its bits may be folded into others.
  bool is_number() const { return is_constant() && !is_symbolic(); }
  bool is_integer() const { return is_number() && !uses_float_register(type); }
  bool is_integer(int64_t value) const { return is_integer() && immediate == value; }
  double float_value() const {
    return type == ValueType::F32 ? std::bit_cast<float>(static_cast<uint32_t>(immediate))
                                  : std::bit_cast<double>(immediate);
  }
};

}  // namespace hunch::jit
