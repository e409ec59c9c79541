#include "tests/jit/support/interpreter.h"

#include <cstring>
#include <map>
#include <stdexcept>
#include <utility>

#include "tests/jit/support/sample_graphs.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::jit {

using enum Opcode;

namespace {

constexpr int max_blocks_run = 1'000'000;
constexpr int64_t age_offset = 16;

// An exception is a small number.
struct Thrown {
  int64_t code;
};

bool holds(Condition condition, int64_t a, int64_t b) {
  const bool is_below = static_cast<uint64_t>(a) < static_cast<uint64_t>(b);
  const bool outcomes[] = {a == b, a<b, a> b, is_below, !is_below && a != b};
  return outcomes[static_cast<int>(condition) / 2] != (static_cast<int>(condition) % 2 != 0);
}

int64_t narrow(Scalar scalar, int64_t value) {
  const int unused_bits = 64 - 8 * static_cast<int>(size_of(scalar));
  const uint64_t high = static_cast<uint64_t>(value) << unused_bits;
  const bool is_unsigned = scalar == Scalar::U8 || scalar == Scalar::U16;
  return is_unsigned ? static_cast<int64_t>(high >> unused_bits) : static_cast<int64_t>(high) >> unused_bits;
}

class Interpreter {
 public:
  explicit Interpreter(std::span<const std::unique_ptr<Graph>> continuations) : continuations_(continuations) {}

  std::vector<int64_t> run(const Graph& graph, std::span<const int64_t> arguments) {
    const Block* previous = nullptr;
    const Block* block = enter(graph, {arguments.begin(), arguments.end()});
    for (int count = 0; block; count++) {
      if (count == max_blocks_run) throw std::out_of_range("the graph does not finish");
      try {
        previous = std::exchange(block, run_block(block, previous));
      } catch (const Thrown& thrown) {
        // An odd exception passes the nearest handler by, as one of the wrong class would.
        const Region* region = block->region && thrown.code % 2 != 0 ? block->region->parent : block->region;
        seen_.push_back(thrown.code);
        block = region ? region->landing_pad : nullptr;
      }
    }
    return seen_;
  }

 private:
  const Block* enter(const Graph& graph, std::vector<int64_t> arguments) {
    arguments_ = std::move(arguments);
    values_.assign(graph.instruction_id_limit(), 0);
    slots_.assign(graph.slot_id_limit(), 0);
    for (const Slot* slot : graph.slots) slots_[slot->id] = allocate(slot->layout->size);
    return graph.entry();
  }

  const Block* take_exit(const Instruction* exit) {
    std::vector<int64_t> passed;
    for (const Instruction* operand : exit->operands()) passed.push_back(value_of(operand));
    return enter(*continuations_[exit->immediate], std::move(passed));
  }

  int64_t value_of(const Instruction* value) const {
    return value->is_constant()     ? value->immediate
           : value->is(SlotAddress) ? slots_[value->slot->id]
                                    : values_[value->id];
  }

  int64_t allocate(size_t size) {
    std::vector<char> bytes(size);
    const auto address = reinterpret_cast<int64_t>(bytes.data());
    memory_[address] = std::move(bytes);
    return address;
  }

  void* bytes_at(int64_t address, size_t size) {
    auto found = memory_.upper_bound(address);
    if (found == memory_.begin() || (--found, address - found->first + size > found->second.size())) {
      throw std::out_of_range("an access is outside any object");
    }
    return reinterpret_cast<void*>(address);
  }

  int64_t load(Scalar scalar, int64_t address) {
    int64_t value = 0;
    std::memcpy(&value, bytes_at(address, size_of(scalar)), size_of(scalar));
    return narrow(scalar, value);
  }

  void store(Scalar scalar, int64_t address, int64_t value) {
    std::memcpy(bytes_at(address, size_of(scalar)), &value, size_of(scalar));
  }

  int64_t new_object(vm::Type* type, int64_t length) {
    const vm::InstanceShape shape = vm::shape_of(type);
    const int64_t object = allocate(shape.base_size + vm::offsets::object_header + length * shape.component_size);
    store(Scalar::I64, object, reinterpret_cast<int64_t>(type));
    if (shape.component_size != 0) store(Scalar::I32, object + vm::offsets::length, length);
    return object;
  }

  const Block* run_block(const Block* block, const Block* previous) {
    std::vector<std::pair<uint32_t, int64_t>> merged;
    const Instruction* instruction = block->first;
    for (; instruction->is(Phi); instruction = instruction->next) {
      merged.emplace_back(instruction->id, value_of(instruction->operand(block->index_of_predecessor(previous))));
    }
    for (const auto& [id, value] : merged) values_[id] = value;
    for (; instruction != block->last; instruction = instruction->next) {
      if (instruction->is(SideExit)) return take_exit(instruction);
      const int64_t result = execute(instruction);
      values_[instruction->id] = instruction->type == ValueType::I32 ? static_cast<int32_t>(result) : result;
    }
    const auto operand = [&](size_t index) { return value_of(instruction->operand(index)); };
    switch (instruction->opcode) {
      case Jump: return block->successor(0);
      case Branch: return block->successor(holds(instruction->condition, operand(0), operand(1)) ? 0 : 1);
      case Switch: return block->successor(std::min<size_t>(operand(0), block->successors.size() - 1));
      case Return: seen_.push_back(operand(0)); return nullptr;
      default: throw std::out_of_range("unreachable code is reached");
    }
  }

  int64_t call(const Instruction* call) {
    uint64_t hash = ++calls_;
    for (const Instruction* argument : call->operands()) {
      int64_t value = value_of(argument);
      // An address stands for the number that it points at.
      if (memory_.contains(value)) {
        const int64_t place = value + (memory_[value].size() > age_offset ? age_offset : 0);
        store(Scalar::I32, place, (value = load(Scalar::I32, place)) + 1);
      }
      seen_.push_back(value);
      hash = hash * 31 + value;
    }
    hash = hash * 0x9E3779B97F4A7C15 >> 40;
    if (call->has(Flag::NeverReturns) || (call->type == ValueType::Void && hash % 16 == 0)) {
      throw Thrown{static_cast<int64_t>(hash / 16 % 4)};
    }
    if (call->type != ValueType::Ref) return static_cast<int64_t>(hash % 9) - 1;
    return hash % 23 == 0 ? 0 : new_object(sample_class(hash % 2 == 0 ? "Cat" : "Dog"), 0);
  }

  static int64_t check(bool passes, int64_t code) {
    if (!passes) throw Thrown{code};
    return 0;
  }

  int64_t execute(const Instruction* instruction) {
    const auto operand = [&](size_t i) {
      return i < instruction->operand_count ? value_of(instruction->operand(i)) : 0;
    };
    const int64_t a = operand(0);
    const int64_t b = operand(1);
    const auto address = [&] {
      return a + instruction->immediate +
             (instruction->index() ? value_of(instruction->index()) * instruction->scale : 0);
    };
    const auto is_instance = [&] {
      return a == 0 ||
             vm::passes_cast(reinterpret_cast<vm::Type*>(load(Scalar::I64, a)), instruction->class_type) == true;
    };
    switch (instruction->opcode) {
      case Parameter: return arguments_[instruction->immediate];
      case Catch:
      case Poll: return 0;
      case Narrow: return narrow(instruction->scalar, a);
      case Compare: return holds(instruction->condition, a, b) ? 1 : 0;
      case Select: return operand(holds(instruction->condition, a, b) ? 2 : 3);
      case Address: return address();
      case Load: return load(instruction->scalar, address());
      case Store: store(instruction->scalar, address(), b); return 0;
      case Copy:
        std::memmove(bytes_at(a, instruction->layout->size), bytes_at(b, instruction->layout->size),
                     instruction->layout->size);
        return 0;
      case Clear: std::memset(bytes_at(a, instruction->layout->size), 0, instruction->layout->size); return 0;
      case NullCheck: return check(a != 0, 4);
      case BoundsCheck: return check(holds(Condition::Below, a, b), 6);
      case ThrowIf: {
        const bool is_null_check =
            static_cast<vm::FailureKind>(instruction->immediate) == vm::FailureKind::NullReference;
        return check(!holds(instruction->condition, a, b), is_null_check ? 4 : 7);
      }
      case TypeOf: return load(Scalar::I64, a);
      case Length: return load(Scalar::I32, a + vm::offsets::length);
      case NewObject:
      case NewVector: return new_object(instruction->class_type, a);
      case TryCast: return is_instance() ? a : 0;
      case CheckCast: return check(is_instance(), 8);
      case Call: return call(instruction);
      default: return calculate(instruction, a, b);
    }
  }

  static int64_t calculate(const Instruction* instruction, __int128_t a, __int128_t b) {
    const int width = instruction->operand(0)->type == ValueType::I32 ? 32 : 64;
    const __uint128_t mask = (__uint128_t{1} << width) - 1;
    if (instruction->has(Flag::Unsigned)) {
      a &= mask;
      b &= mask;
    }
    const auto count = static_cast<int>(b & (width - 1));
    switch (instruction->opcode) {
      case Add: return a + b;
      case Sub: return a - b;
      case Mul: return static_cast<__uint128_t>(a) * b;
      case MulHigh: return static_cast<__uint128_t>(a) * b >> width;
      case Div: return a / b;
      case Rem: return a % b;
      case And: return a & b;
      case Or: return a | b;
      case Xor: return a ^ b;
      case ShiftLeft: return a << count;
      case ShiftRight: return a >> count;
      case RotateLeft: return a << count | (a & mask) >> (width - count);
      case Neg: return -a;
      case Widen:
      case Truncate: return a;
      default: throw std::invalid_argument("the interpreter has no " + std::string(info_of(instruction->opcode).text));
    }
  }

  std::span<const std::unique_ptr<Graph>> continuations_;
  std::vector<int64_t> arguments_;
  std::vector<int64_t> values_;  // An I32 is sign-extended.
  std::vector<int64_t> slots_;
  std::map<int64_t, std::vector<char>> memory_;
  std::vector<int64_t> seen_;
  uint64_t calls_ = 0;
};

}  // namespace

std::vector<int64_t> interpret(const Graph& graph, std::span<const int64_t> arguments,
                               std::span<const std::unique_ptr<Graph>> continuations) {
  return Interpreter(continuations).run(graph, arguments);
}

}  // namespace hunch::jit
