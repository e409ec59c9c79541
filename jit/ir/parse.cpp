#include "jit/ir/parse.h"

#include <fmt/core.h>

#include <charconv>
#include <unordered_map>

#include "jit/ir/print.h"
#include "vm/jit_interface/classes.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// Hands out the words and marks of one line. It and the parser give up by throwing an Error.
class Line {
 public:
  explicit Line(std::string_view text) : rest_(text.substr(0, text.find(';'))) { skip(0); }

  bool is_finished() const { return rest_.empty(); }
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }

  bool accept(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    skip(text.size());
    return true;
  }
  void expect(std::string_view text) {
    if (!accept(text)) throw Error{fmt::format("expected `{}`", text)};
  }

  std::string_view word() {
    const auto is_part = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
    const std::string_view word(rest_.begin(), std::find_if_not(rest_.begin(), rest_.end(), is_part));
    if (word.empty()) throw Error{"expected a name"};
    skip(word.size());
    return word;
  }

  template <typename Number>
  Number number() {
    Number value{};
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc()) throw Error{"expected a number"};
    skip(end - rest_.begin());
    return value;
  }

  // What lies between `<` and `>`.
  std::string_view bracketed() {
    expect("<");
    const std::string_view name = rest_.substr(0, rest_.find('>'));
    skip(name.size());
    expect(">");
    return name;
  }

 private:
  void skip(size_t count) { rest_.remove_prefix(std::min(rest_.find_first_not_of(' ', count), rest_.size())); }

  std::string_view rest_;
};

std::optional<size_t> find_name(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

template <typename Enum>
Enum parse_name(std::span<const std::string_view> names, std::string_view name) {
  const std::optional<size_t> index = find_name(names, name);
  if (!index) throw Error{fmt::format("`{}` means nothing here", name)};
  return static_cast<Enum>(*index);
}

Opcode parse_opcode(std::string_view name) {
  const auto* found = std::ranges::find(effect::opcode_table, name, &OpcodeInfo::text);
  if (found == std::end(effect::opcode_table)) throw Error{fmt::format("`{}` is not an opcode", name)};
  return static_cast<Opcode>(found - std::begin(effect::opcode_table));
}

class Parser {
 public:
  Parser(Graph& graph, RecordFinder find) : graph_(graph), find_(find) {}

  void parse_line(std::string_view text) {
    line_ = Line(text);
    if (line_.is_finished()) return;
    if (text.starts_with(' ')) {
      parse_instruction();
    } else if (line_.accept("slot $")) {
      parse_slot();
    } else {
      parse_label();
    }
    if (!line_.is_finished()) throw Error{"there is more than expected"};
  }

  void finish() {
    if (graph_.blocks.empty()) throw Error{"there is no block"};
    for (const auto& [name, block] : blocks_) {
      if (!block->first) throw Error{fmt::format("block `{}` is missing or empty", name)};
    }
    for (const auto& [name, value] : values_) {
      if (!value->replacement) throw Error{fmt::format("%{} is not defined", name)};
    }
    for (const auto& [pad, region] : regions_) region->parent = pad->region;
    for (const auto& [phi, inputs] : phi_inputs_) {
      for (Block* predecessor : phi->block->predecessors) {
        if (!inputs.contains(predecessor)) throw Error{"a phi has no input for one of its predecessors"};
        graph_.append_operand(phi, inputs.at(predecessor));
      }
    }
  }

 private:
  Block* parse_block_name() {
    Block*& block = blocks_[line_.word()];
    return block ? block : block = graph_.make_block(nullptr);
  }

  // A value may be used before its definition, so each name has a stand-in that the definition replaces.
  Instruction* parse_value_name() {
    Instruction*& value = values_[line_.word()];
    return value ? value : value = graph_.make(Phi, ValueType::Void);
  }

  const vm::ValueLayout* parse_layout() {
    line_.expect("{");
    const auto size = line_.number<uint32_t>();
    std::vector<vm::Piece> pieces;
    std::vector<vm::Piece> traced;
    while (!line_.accept("}")) {
      const auto scalar = parse_name<Scalar>(scalar_names, line_.word());
      line_.expect("@");
      pieces.push_back({line_.number<uint32_t>(), scalar});
      if (vm::is_traced(scalar)) traced.push_back(pieces.back());
    }
    return graph_.arena.make<vm::ValueLayout>(size, 8U, true, graph_.arena.copy(pieces), graph_.arena.copy(traced));
  }

  void parse_slot() {
    Instruction*& address = slots_[line_.word()];
    address = graph_.add_slot(*parse_layout());
    address->slot->is_pinned = line_.accept("pinned");
    address->slot->is_exposed = line_.accept("exposed");
  }

  void parse_label() {
    Block* block = graph_.blocks.emplace_back(parse_block_name());
    line_.expect(":");
    if (line_.accept("pad")) {
      Block* pad = parse_block_name();
      Region*& region = regions_[pad];
      block->region = region ? region : region = graph_.arena.make<Region>(nullptr, pad);
    }
    if (line_.accept("weight")) block->weight = line_.number<float>();
    block->is_cold = line_.accept("cold");
  }

  template <typename Record>
  Record* parse_record(Symbol symbol) {
    const std::string_view name = line_.bracketed();
    void* record = find_(symbol, name);
    if (!record) throw Error{fmt::format("there is no {} `{}`", symbol == Symbol::Type ? "class" : "member", name)};
    return static_cast<Record*>(record);
  }
  vm::Type* parse_class() { return parse_record<vm::Type>(Symbol::Type); }
  vm::Method* parse_method() { return parse_record<vm::Method>(Symbol::Method); }
  vm::Field* parse_field() { return parse_record<vm::Field>(Symbol::Field); }

  Instruction* parse_number() {
    Line as_float = line_;
    const auto real = as_float.number<double>();
    if (as_float.peek() == 'f' || as_float.peek() == 'd') {
      line_ = as_float;
      return graph_.floating_point(line_.word() == "f" ? ValueType::F32 : ValueType::F64, real);
    }
    const auto integer = line_.number<int64_t>();
    return line_.accept("L") ? graph_.i64(integer) : graph_.i32(integer);
  }

  Instruction* parse_value() {
    if (line_.accept("%")) return parse_value_name();
    if (line_.accept("null")) return graph_.zero(ValueType::Ref);
    if (line_.accept("type")) return graph_.type_constant(parse_class());
    if (line_.accept("method")) return graph_.method_constant(parse_method());
    if (line_.accept("static")) {
      vm::Field* field = parse_field();
      return graph_.link_constant(Symbol::Static, field);
    }
    if (!line_.accept("$")) return parse_number();
    const auto slot = slots_.find(line_.word());
    if (slot == slots_.end()) throw Error{"there is no such slot"};
    return slot->second;
  }

  void parse_instruction() {
    if (graph_.blocks.empty()) throw Error{"an instruction comes before any label"};
    Instruction* instruction = graph_.make(Phi, ValueType::Void);
    if (line_.accept("%")) {
      parse_value_name()->replacement = instruction;
      line_.expect(":");
      instruction->type = parse_name<ValueType>(value_type_names, line_.word());
      line_.expect("=");
    }
    instruction->opcode = parse_opcode(line_.word());
    graph_.blocks.back()->insert(instruction, nullptr);
    parse_fields(instruction);
    if (instruction->is(Phi)) {
      parse_phi_inputs(instruction);
    } else if (line_.accept("[")) {
      parse_access(instruction);
    } else if (!line_.is_finished() && !Line(line_).accept("->")) {
      do graph_.append_operand(instruction, parse_value());
      while (line_.accept(","));
    }
    if (line_.accept("->")) parse_successors(instruction->block);
  }

  template <typename Enum>
  Enum parse_suffix(std::span<const std::string_view> names) {
    line_.expect(".");
    return parse_name<Enum>(names, line_.word());
  }

  void parse_fields(Instruction* instruction) {
    const Opcode opcode = instruction->opcode;
    if (has_condition(opcode)) instruction->condition = parse_suffix<Condition>(condition_names);
    if (has_scalar(opcode)) instruction->scalar = parse_suffix<Scalar>(scalar_names);
    const CallKind call_kind = opcode == Call ? parse_suffix<CallKind>(call_kind_names) : CallKind::Direct;
    while (line_.peek() == '.') instruction->set(static_cast<Flag>(1 << parse_suffix<int>(flag_names)));
    if (opcode == Call) {
      instruction->call = graph_.arena.make<CallSite>(call_kind, line_.peek() == '<' ? parse_method() : nullptr);
    }
    if (has_class(opcode) || (opcode == Assume && line_.peek() == '<')) instruction->class_type = parse_class();
    if (opcode == FindTarget) instruction->method = parse_method();
    if (opcode == ThreadStatic) instruction->field = parse_field();
    if (opcode == Copy || opcode == Clear) instruction->layout = parse_layout();
    if (line_.accept("#")) instruction->immediate = line_.number<int64_t>();
  }

  void parse_phi_inputs(Instruction* phi) {
    do {
      Block* predecessor = parse_block_name();
      phi_inputs_[phi][predecessor] = parse_value();
    } while (line_.accept(","));
  }

  void parse_access(Instruction* access) {
    graph_.append_operand(access, parse_value());
    Instruction* index = nullptr;
    while (line_.accept("+")) {
      Instruction* term = parse_value();
      if (line_.accept("*")) {
        index = term;
        access->scale = line_.number<uint8_t>();
      } else {
        access->immediate = term->immediate;
      }
    }
    line_.expect("]");
    if (line_.accept(",")) graph_.append_operand(access, parse_value());
    if (index) graph_.append_operand(access, index);
  }

  void parse_successors(Block* block) {
    constexpr float even = -1;
    do {
      const bool is_unseen = line_.accept("unseen ");
      Block* target = parse_block_name();
      graph_.add_edge(block, target, line_.is_finished() || line_.peek() == ',' ? even : line_.number<float>());
      if (is_unseen)
        block->successors[block->successors.size() - 1].unseen_count = graph_.arena.make<std::atomic<uint32_t>>();
    } while (line_.accept(","));
    for (Edge& edge : block->successors) {
      if (edge.probability == even) edge.probability = 1.0F / static_cast<float>(block->successors.size());
    }
  }

  Graph& graph_;
  RecordFinder find_;
  Line line_{""};
  std::unordered_map<std::string_view, Block*> blocks_;
  std::unordered_map<std::string_view, Instruction*> values_;
  std::unordered_map<std::string_view, Instruction*> slots_;
  std::unordered_map<Block*, Region*> regions_;
  std::unordered_map<Instruction*, std::unordered_map<Block*, Instruction*>> phi_inputs_;
};

}  // namespace

Result<std::unique_ptr<Graph>> parse(std::string_view text, RecordFinder find) {
  auto graph = std::make_unique<Graph>();
  Parser parser(*graph, find);
  for (int number = 1; !text.empty(); number++) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    try {
      parser.parse_line(line);
    } catch (const Error& error) {
      return Error{fmt::format("line {}: {}", number, error.reason)};
    }
  }
  try {
    parser.finish();
  } catch (const Error& error) {
    return error;
  }
  return graph;
}

}  // namespace hunch::jit
