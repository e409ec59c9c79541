#include "jit/ir/verify.h"

#include <fmt/core.h>

#include "jit/ir/dominators.h"
#include "jit/ir/print.h"

namespace hunch::jit {

using enum Opcode;

namespace {

struct Violation {
  std::string_view rule;
};

void require(bool holds, std::string_view rule) {
  if (!holds) throw Violation{rule};
}

bool is_word(ValueType type) { return type == ValueType::I64 || is_traced(type); }

bool can_stand_for(const Instruction* value, ValueType expected) {
  if (value->type == expected) return true;
  return is_word(value->type) && is_word(expected) && (expected == ValueType::Byref || value->is_constant());
}

bool are_comparable(ValueType a, ValueType b) { return a == b || (is_word(a) && is_word(b)); }

void check_types(const Instruction* instruction) {
  const ValueType type = instruction->type;
  const auto operand_type = [&](size_t index) { return instruction->operand(index)->type; };
  if (has_condition(instruction->opcode) || instruction->is(BoundsCheck)) {
    require(are_comparable(operand_type(0), operand_type(1)), "it compares values of different types");
  }
  switch (instruction->opcode) {
    case Phi:
    case Select:
      for (const Instruction* operand : instruction->operands().subspan(instruction->is(Select) ? 2 : 0)) {
        require(can_stand_for(operand, type), "it merges a value of another type");
      }
      return;
    case Add:
    case Sub:
    case Mul:
    case MulHigh:
    case Div:
    case Rem:
    case And:
    case Or:
    case Xor:
    case CheckedAdd:
    case CheckedSub:
    case CheckedMul:
      return require(are_comparable(type, operand_type(0)) && are_comparable(type, operand_type(1)),
                     "its operands are not of its type");
    case ShiftLeft:
    case ShiftRight:
    case RotateLeft:
      return require(are_comparable(type, operand_type(0)) && operand_type(1) == ValueType::I32,
                     "it must shift a value of its type by an i32");
    case Narrow:
    case Widen:
    case Switch: return require(operand_type(0) == ValueType::I32, "its operand is not an i32");
    case Truncate:
    case Retype:
    case NullCheck:
    case TypeOf:
    case Assume:
    case Length: return require(is_word(operand_type(0)), "its operand is not a word");
    case Address:
    case Load:
    case Store:
      require(is_word(operand_type(0)), "its base is not a word");
      if (const Instruction* index = instruction->index()) {
        require(index->type == ValueType::I64 && std::has_single_bit(instruction->scale) && instruction->scale <= 8,
                "its index is not a scaled i64");
      }
      if (instruction->is(Load)) require(type == value_type_of(instruction->scalar), "its type is not its scalar's");
      if (instruction->is(Store)) {
        require(are_comparable(operand_type(1), value_type_of(instruction->scalar)), "it stores another type");
      }
      if (instruction->is(Address)) {
        require(type == ValueType::Byref || !is_traced(operand_type(0)), "it hides a pointer from the collector");
      }
      return;
    default: return;
  }
}

class Verifier {
 public:
  explicit Verifier(const Graph& graph)
      : graph_(graph),
        is_listed_(graph.block_id_limit()),
        is_slot_listed_(graph.slot_id_limit()),
        positions_(graph.instruction_id_limit()) {}

  std::string run() {
    try {
      check_graph();
      return {};
    } catch (const Violation& violation) {
      const auto number = std::find(graph_.blocks.begin(), graph_.blocks.end(), block_) - graph_.blocks.begin();
      if (!instruction_) return fmt::format("b{}: {}", number, violation.rule);
      return fmt::format("b{}, instruction {} ({}): {}", number, positions_[instruction_->id],
                         info_of(instruction_->opcode).text, violation.rule);
    }
  }

 private:
  void check_graph() {
    block_ = graph_.entry();
    require(block_->predecessors.empty() && !block_->region, "the entry has a predecessor or a region");
    for (const Slot* slot : graph_.slots) is_slot_listed_[slot->id] = true;
    for (const Block* block : graph_.blocks) {
      block_ = block;
      require(!is_listed_[block->id], "it is listed twice");
      is_listed_[block->id] = true;
      int position = 0;
      for (const Instruction* instruction : *block) positions_[instruction->id] = ++position;
    }
    for (const Block* block : graph_.blocks) check_edges(block_ = block);
    const Dominators dominators(graph_);
    for (const Block* block : graph_.blocks) {
      block_ = block;
      for (const Instruction* instruction : *block) {
        check_place(instruction_ = instruction);
        if (!dominators.is_reachable(block)) continue;
        check_operands(instruction, dominators);
        check_types(instruction);
      }
    }
  }

  void check_edges(const Block* block) const {
    require(block->is_terminated(), "it has no terminator");
    const size_t count = block->successors.size();
    const Instruction* last = block->last;
    require(last->is(Switch) ? count > 0
                             : count == (last->is(Branch) || last->is(IdleJump) ? 2U
                                         : last->is(Jump)                       ? 1U
                                                                                : 0U),
            "its successors do not match its terminator");
    const auto edges_agree = [](const Block* from, const Block* to) {
      return std::count(to->predecessors.begin(), to->predecessors.end(), from) ==
             std::count_if(from->successors.begin(), from->successors.end(),
                           [&](const Edge& edge) { return edge.target == to; });
    };
    for (const Edge& edge : block->successors) {
      require(is_listed_[edge.target->id], "a successor is not listed");
      require(edges_agree(block, edge.target), "a successor does not name it as a predecessor");
      require(edge.probability >= 0, "an edge's probability is not a number from zero up");
    }
    for (const Block* predecessor : block->predecessors) {
      require(is_listed_[predecessor->id], "a predecessor is not listed");
      require(edges_agree(predecessor, block), "a predecessor has no edge to it");
    }
    if (const Block* pad = block->landing_pad()) {
      require(is_listed_[pad->id] && pad->is_landing_pad(), "its region has no landing pad");
      require(pad->region == block->region->parent, "its landing pad is not in the enclosing region");
    }
    require(!block->is_landing_pad() || block->predecessors.empty(), "a landing pad has a predecessor");
  }

  void check_place(const Instruction* instruction) const {
    const Instruction* previous = instruction->previous;
    const OpcodeInfo& info = info_of(instruction->opcode);
    require(instruction->block == block_ && !instruction->replacement && !instruction->is_floating(),
            "it does not belong in the block");
    require(instruction->operand_count >= info.least_operands &&
                (info.most_operands == UINT8_MAX || instruction->operand_count <= info.most_operands),
            "it has the wrong number of operands");
    require(instruction == block_->last || !instruction->has_effect(effect::terminates), "it must come last");
    if (instruction->is(Phi)) {
      require(!previous || previous->is(Phi), "it must come first");
      require(instruction->operand_count == block_->predecessors.size(), "it needs one operand for each predecessor");
    }
    if (instruction->is(Parameter)) {
      require(block_ == graph_.entry() && (!previous || previous->is(Parameter)), "it must come first in the entry");
      require(!previous || previous->immediate < instruction->immediate, "the parameters are out of order");
    }
    if (instruction->is(Catch)) require(!previous, "it must come first");
    if (instruction->is(CallResult)) {
      require(previous && (previous == instruction->operand(0) || previous->is(CallResult)), "it must follow its call");
    }
  }

  void check_operands(const Instruction* instruction, const Dominators& dominators) const {
    for (size_t i = 0; i < instruction->operand_count; i++) {
      const Instruction* operand = instruction->operand(i);
      const Block* user = instruction->is(Phi) ? block_->predecessors[i] : block_;
      if (operand->is(SlotAddress)) require(is_slot_listed_[operand->slot->id], "it uses a slot that is not listed");
      if (operand->is_floating() || !dominators.is_reachable(user)) continue;
      require(operand->block && is_listed_[operand->block->id], "it uses a value that was removed");
      require(operand->type != ValueType::Void, "it uses an instruction that has no value");
      require(dominators.is_reachable(operand->block) && dominators.dominates(operand->block, user) &&
                  (operand->block != block_ || instruction->is(Phi) ||
                   positions_[operand->id] < positions_[instruction->id]),
              "it uses a value that does not dominate it");
    }
  }

  const Graph& graph_;
  std::vector<uint8_t> is_listed_;
  std::vector<uint8_t> is_slot_listed_;
  std::vector<int> positions_;
  const Block* block_ = nullptr;
  const Instruction* instruction_ = nullptr;
};

}  // namespace

std::string verify(const Graph& graph) { return Verifier(graph).run(); }

}  // namespace hunch::jit
