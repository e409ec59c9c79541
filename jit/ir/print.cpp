#include "jit/ir/print.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "vm/jit_interface/classes.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::jit {

using enum Opcode;

namespace {

constexpr std::string_view helper_names[] = {
#define HUNCH_NAME(name) #name,
    HUNCH_HELPERS(HUNCH_NAME)
#undef HUNCH_NAME
};

template <typename Enum>
std::string_view name_in(std::span<const std::string_view> names, Enum value) {
  return names[static_cast<size_t>(value)];
}

std::string print_literal(int64_t string) {
  constexpr size_t max_shown = 40;
  std::string text = to_utf8(vm::text_of_frozen(string).substr(0, max_shown));
  std::replace(text.begin(), text.end(), '\n', ' ');
  return fmt::format("\"{}\"", text);
}

std::string print_number(const Instruction* value) {
  switch (value->type) {
    case ValueType::I32: return std::to_string(value->immediate);
    case ValueType::V128:
    case ValueType::V256: return fmt::format("splat<{:#x}>", static_cast<uint64_t>(value->immediate));
    case ValueType::F32: return fmt::format("{}f", static_cast<float>(value->float_value()));
    case ValueType::F64: return fmt::format("{}d", value->float_value());
    default:
      return value->type == ValueType::Ref && value->immediate == 0 ? "null" : fmt::format("{}L", value->immediate);
  }
}

std::string print_layout(const vm::ValueLayout& layout) {
  std::string text = fmt::format("{{{}", layout.size);
  for (const vm::Piece& piece : layout.pieces.empty() ? layout.traced : layout.pieces) {
    text += fmt::format(" {}@{}", name_in(scalar_names, piece.scalar), piece.offset);
  }
  return text + "}";
}

class Printer {
 public:
  explicit Printer(const Graph& graph)
      : graph_(graph), value_numbers_(graph.instruction_id_limit(), -1), block_numbers_(graph.block_id_limit(), -1) {
    int values = 0;
    int blocks = 0;
    for (const Block* block : graph.blocks) {
      block_numbers_[block->id] = blocks++;
      for (const Instruction* instruction : *block) {
        if (instruction->type != ValueType::Void) value_numbers_[instruction->id] = values++;
      }
    }
  }

  std::string run() {
    for (const Slot* slot : graph_.slots) {
      text_ += fmt::format("slot ${} {}{}{}\n", slot->id, print_layout(*slot->layout), slot->is_pinned ? " pinned" : "",
                           slot->is_exposed ? " exposed" : "");
    }
    for (const Block* block : graph_.blocks) {
      print_label(block);
      for (const Instruction* instruction : *block) print_instruction(instruction);
    }
    return std::move(text_);
  }

 private:
  std::string name_of(const Block* block) const { return fmt::format("b{}", block_numbers_[block->id]); }

  std::string name_of(const Instruction* value) const {
    if (value->is_floating()) return print_floating(value);
    const int number = value_numbers_[value->id];
    return number >= 0 ? fmt::format("%{}", number) : fmt::format("%removed_{}", info_of(value->opcode).text);
  }

  void print_label(const Block* block) {
    text_ += name_of(block) + ":";
    if (block->landing_pad()) text_ += " pad " + name_of(block->landing_pad());
    if (block->weight != 1) text_ += fmt::format(" weight {:.3g}", block->weight);
    text_ += block->is_cold ? " cold\n" : "\n";
  }

  void print_instruction(const Instruction* instruction) {
    text_ += "  ";
    if (instruction->type != ValueType::Void) {
      text_ += fmt::format("{}: {} = ", name_of(instruction), name_in(value_type_names, instruction->type));
    }
    text_ += info_of(instruction->opcode).text;
    print_suffixes(instruction);
    print_payload(instruction);
    separator_ = " ";
    print_operands(instruction);
    if (instruction == instruction->block->last) print_successors(instruction->block);
    text_ += '\n';
  }

  void print_suffixes(const Instruction* instruction) {
    const auto suffix = [&](std::string_view word) { text_ += fmt::format(".{}", word); };
    if (has_condition(instruction->opcode)) suffix(name_in(condition_names, instruction->condition));
    if (has_scalar(instruction->opcode)) suffix(name_in(scalar_names, instruction->scalar));
    if (instruction->is(Call)) suffix(name_in(call_kind_names, instruction->call->kind));
    for (size_t bit = 0; bit < std::size(flag_names); bit++) {
      if (instruction->has(static_cast<Flag>(1 << bit))) suffix(flag_names[bit]);
    }
  }

  void print_payload(const Instruction* instruction) {
    const auto name = [&](std::string_view text) { text_ += fmt::format(" <{}>", text); };
    if (has_class(instruction->opcode)) return name(vm::display_name(instruction->class_type));
    if (instruction->is(Assume) && instruction->class_type) name(vm::display_name(instruction->class_type));
    switch (instruction->opcode) {
      case Call:
        if (instruction->call->method) name(vm::display_name(instruction->call->method));
        return;
      case FindTarget: return name(vm::display_name(instruction->method));
      case ThreadStatic: return name(vm::display_name(instruction->field));
      case CallRuntime: return name(name_in(helper_names, instruction->immediate));
      case Copy:
      case Clear: text_ += " " + print_layout(*instruction->layout); return;
      case Address:
      case Load:
      case Store: return;
      default:
        if (instruction->immediate != 0 || instruction->is(Parameter)) {
          text_ += fmt::format(" #{}", instruction->immediate);
        }
    }
  }

  void print_operands(const Instruction* instruction) {
    if (instruction->is(Address) || instruction->is(Load) || instruction->is(Store)) {
      std::string address = name_of(instruction->operand(0));
      if (const Instruction* index = instruction->index()) {
        address += fmt::format(" + {} * {}", name_of(index), instruction->scale);
      }
      if (instruction->immediate != 0) address += fmt::format(" + {}", instruction->immediate);
      print_item(fmt::format("[{}]", address));
      if (instruction->is(Store)) print_item(name_of(instruction->operand(1)));
      return;
    }
    const ArenaVector<Block*>& predecessors = instruction->block->predecessors;
    for (size_t i = 0; i < instruction->operand_count; i++) {
      const std::string name = name_of(instruction->operand(i));
      const bool is_incoming = instruction->is(Phi) && i < predecessors.size();
      print_item(is_incoming ? fmt::format("{} {}", name_of(predecessors[i]), name) : name);
    }
  }

  void print_successors(const Block* block) {
    separator_ = " -> ";
    for (const Edge& edge : block->successors) {
      const bool is_even = edge.probability == 1.0F / static_cast<float>(block->successors.size());
      const std::string target = (edge.unseen_count ? "unseen " : "") + name_of(edge.target);
      print_item(is_even ? target : fmt::format("{} {:.3g}", target, edge.probability));
    }
  }

  void print_item(std::string_view item) {
    text_ += std::exchange(separator_, ", ");
    text_ += item;
  }

  const Graph& graph_;
  std::vector<int> value_numbers_;
  std::vector<int> block_numbers_;
  std::string text_;
  std::string_view separator_;
};

}  // namespace

std::string print(const Graph& graph) { return Printer(graph).run(); }

std::string print_floating(const Instruction* value) {
  if (value->is(SlotAddress)) return fmt::format("${}", value->slot->id);
  switch (value->symbol) {
    case Symbol::None: return print_number(value);
    case Symbol::Type: return fmt::format("type<{}>", vm::display_name(value->class_type));
    case Symbol::Method: return fmt::format("method<{}>", vm::display_name(value->method));
    case Symbol::TypeObject: return fmt::format("typeof<{}>", vm::display_name(value->class_type));
    case Symbol::String: return print_literal(value->immediate);
    case Symbol::Static: return fmt::format("static<{}>", vm::display_name(value->field));
    default: return fmt::format("data<{:#x}>", value->immediate);
  }
}

bool has_condition(Opcode opcode) {
  return opcode == Compare || opcode == Select || opcode == ThrowIf || opcode == Branch;
}

bool has_scalar(Opcode opcode) {
  return is_vector_opcode(opcode) || opcode == Narrow || opcode == Load || opcode == Store ||
         opcode == CompareExchange || opcode == Exchange || opcode == AtomicAdd;
}

bool has_class(Opcode opcode) {
  return opcode == NewObject || opcode == NewVector || opcode == TryCast || opcode == CheckCast ||
         opcode == CheckUnbox || opcode == InitializeClass;
}

}  // namespace hunch::jit
