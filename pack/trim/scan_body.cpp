// Runs a method's IL over abstract values, until nothing changes. A variable has one value for the whole method: all
// that is stored in it anywhere. Marks only ever grow, so they are made as it goes.

#include "pack/trim/scan_body.h"

#include <map>
#include <utility>

#include "pack/trim/scanner.h"
#include "pack/trim/value_flow.h"
#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/loader/token_resolver.h"
#include "vm/metadata/il_body.h"
#include "vm/metadata/il_reader.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type.h"

namespace hunch::pack {
namespace {

using namespace vm;
using vm::Il;
using vm::IlInstruction;
using Kind = Origin::Kind;

struct StackEffect {
  uint32_t pops;
  bool pushes;
};

// For an instruction that is not a call.
StackEffect effect_of(const IlInstruction& instruction) {
  using enum Il;
  const auto is_in = [&](Il first, Il last) { return instruction.is_in(first, last); };
  if (is_in(Add, ShrUn) || is_in(AddOvf, SubOvfUn) || is_in(Ceq, CltUn) || is_in(Ldelema, LdelemRef)) return {2, true};
  if (is_in(StindRef, StindR8) || is_in(Beq, BltUn)) return {2, false};
  if (is_in(StelemI, StelemRef)) return {3, false};
  if (is_in(Ldnull, LdcR8)) return {0, true};
  switch (instruction.opcode) {
    case Nop:
    case Break:
    case Jmp:
    case Br:
    case Leave:
    case Endfinally:
    case Rethrow:
    case Ret:
    case Unaligned:
    case Volatile:
    case Tail:
    case Constrained:
    case No:
    case Readonly: return {0, false};
    case Ldarg:
    case Ldarga:
    case Ldloc:
    case Ldloca:
    case Ldstr:
    case Ldsfld:
    case Ldsflda:
    case Ldtoken:
    case Ldftn:
    case Arglist:
    case Sizeof: return {0, true};
    case Pop:
    case Brfalse:
    case Brtrue:
    case Switch:
    case Starg:
    case Stloc:
    case Stsfld:
    case Throw:
    case Initobj:
    case Endfilter: return {1, false};
    case Stfld:
    case Stobj:
    case Cpobj:
    case StindI: return {2, false};
    case Stelem:
    case Cpblk:
    case Initblk: return {3, false};
    case Ldelem: return {2, true};
    default: return {1, true};
  }
}

// From the signature's bytes, since the callee may not load.
StackEffect effect_of_call(Row callee, Il opcode) {
  if (callee.table() == Table::MethodSpec) callee = callee.follow(column::method_spec_method);
  ByteReader reader(callee.get(callee.table() == Table::MethodDef   ? column::method_def_signature
                               : callee.table() == Table::MemberRef ? column::member_ref_signature
                                                                    : column::stand_alone_sig_signature));
  const MethodHeader header = read_method_header(reader);
  skip_modifiers(reader);
  if (opcode == Il::Newobj) return {header.parameter_count, true};
  const bool has_this =
      (header.flags & (signature_flags::has_this | signature_flags::explicit_this)) == signature_flags::has_this;
  return {header.parameter_count + (has_this ? 1 : 0) + (opcode == Il::Calli ? 1 : 0),
          static_cast<ElementType>(reader.peek()) != ElementType::Void};
}

bool is_call(Il opcode) {
  return opcode == Il::Call || opcode == Il::Callvirt || opcode == Il::Newobj || opcode == Il::Calli;
}

std::optional<int64_t> integer_in(const Value& value) {
  return value.size() == 1 && value[0].kind == Kind::Integer ? std::optional(value[0].number) : std::nullopt;
}

class BodyScan {
 public:
  BodyScan(Scanner& scanner, Method* method, IlBody body)
      : scanner_(scanner),
        method_(method),
        row_(definition_of(method)),
        body_(std::move(body)),
        flow_(scanner, method) {}

  void run() {
    scanner_.keep(row_.beside(body_.locals_signature));
    find_blocks();
    blocks_[0].is_live = true;
    for (const ExceptionClause& clause : body_.clauses) {
      scanner_.keep(row_.beside(clause.catch_type));
      const bool has_exception =
          clause.kind == ExceptionClause::Kind::Catch || clause.kind == ExceptionClause::Kind::Filter;
      blocks_[clause.handler_start] = {true, std::vector<Value>(has_exception ? 1 : 0, unknown())};
      if (clause.kind == ExceptionClause::Kind::Filter) blocks_[clause.filter_start] = {true, {unknown()}};
    }
    do {
      has_changed_ = false;
      for (auto& [start, block] : blocks_) {
        if (block.is_live) run_block(start, block);
      }
    } while (has_changed_);
    note_dead_code();
  }

 private:
  struct Block {
    bool is_live = false;
    std::vector<Value> stack;
  };

  void for_each_target(const IlInstruction& instruction, const auto& visit) const {
    if (instruction.is_branch()) visit(instruction.operand);
    for (uint32_t i = 0; instruction.opcode == Il::Switch && i < instruction.operand; ++i)
      visit(vm::switch_target(body_.il, instruction, i));
  }

  void find_blocks() {
    const auto start_block = [&](int64_t offset) {
      if (offset >= 0 && offset < std::ssize(body_.il)) blocks_[static_cast<uint32_t>(offset)];
    };
    for (uint32_t offset = 0; offset < body_.il.size();) {
      const IlInstruction instruction = vm::read_il(body_.il, offset);
      offset = instruction.end;
      for_each_target(instruction, start_block);
      if (instruction.is_branch() || instruction.opcode == Il::Switch || !instruction.falls_through())
        start_block(offset);
    }
    for (const ExceptionClause& clause : body_.clauses) {
      for (const uint32_t offset : {clause.try_start, clause.try_end, clause.handler_end}) start_block(offset);
    }
  }

  void note_dead_code() const {
    std::vector<Scanner::IlRange> dead;
    for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
      const auto next = std::next(block);
      if (!block->second.is_live)
        dead.push_back({block->first, next != blocks_.end() ? next->first : static_cast<uint32_t>(body_.il.size())});
    }
    if (!dead.empty()) scanner_.dead_code[row_] = std::move(dead);
  }

  // A change further on is met in this same pass.
  void go_to(int64_t offset, uint32_t from) {
    const auto found = blocks_.find(static_cast<uint32_t>(offset));
    if (found == blocks_.end()) return;
    Block& block = found->second;
    bool has_changed = !std::exchange(block.is_live, true);
    // The first arrival decides the depth, or a loop of invalid IL could deepen it for ever.
    if (has_changed) block.stack.resize(stack_.size());
    for (size_t i = 0; i < std::min(stack_.size(), block.stack.size()); ++i)
      has_changed |= merge(block.stack[i], stack_[i]);
    has_changed_ |= has_changed && offset <= from;
  }

  void run_block(uint32_t start, const Block& block) {
    stack_ = block.stack;
    for (uint32_t offset = start; offset < body_.il.size();) {
      const IlInstruction instruction = vm::read_il(body_.il, offset);
      const std::optional<bool> is_taken = step(instruction);
      if (is_taken != false) for_each_target(instruction, [&](int64_t target) { go_to(target, instruction.offset); });
      if (is_taken == true || !instruction.falls_through()) return;
      offset = instruction.end;
      if (blocks_.contains(offset)) return go_to(offset, instruction.offset);
    }
  }

  // For a branch, returns whether it is taken, if that is known.
  std::optional<bool> step(const IlInstruction& instruction) {
    const Il opcode = instruction.opcode;
    if (instruction.has_token() && opcode != Il::Ldstr) scanner_.keep(row_.beside(instruction.token()));
    if (opcode == Il::Dup) {
      stack_.push_back(stack_.empty() ? unknown() : stack_.back());
      return std::nullopt;
    }
    StackEffect effect =
        is_call(opcode) ? effect_of_call(row_.beside(instruction.token()), opcode) : effect_of(instruction);
    if (opcode == Il::Ret || opcode == Il::Leave) effect.pops = static_cast<uint32_t>(stack_.size());
    if (effect.pops > stack_.size()) stack_.insert(stack_.begin(), effect.pops - stack_.size(), unknown());
    std::vector<Value> operands(std::make_move_iterator(stack_.end() - effect.pops),
                                std::make_move_iterator(stack_.end()));
    stack_.resize(stack_.size() - effect.pops);

    Value result = unknown();
    try {
      result = evaluate(instruction, operands);
    } catch (const Failure& failure) {
      if (!scanner_.is_of_framework(row_.module))
        scanner_.warn("part of it is skipped, since it cannot be loaded. " + failure.message);
    }
    if (effect.pushes) stack_.push_back(std::move(result));
    if (opcode != Il::Brtrue && opcode != Il::Brfalse) return std::nullopt;
    const std::optional<int64_t> condition = integer_in(operands[0]);
    return condition ? std::optional((*condition != 0) == (opcode == Il::Brtrue)) : std::nullopt;
  }

  Value evaluate(const IlInstruction& instruction, std::vector<Value>& operands) {
    using enum Il;
    if (instruction.is_in(Ldarg, Stloc)) return evaluate_variable(instruction, operands);
    if (instruction.is_in(Ldfld, Stsfld)) return evaluate_field(instruction, operands);
    const Token token = instruction.token();
    switch (instruction.opcode) {
      case Ldnull: return {{Kind::Null}};
      case LdcI4: return {{Kind::Integer, instruction.operand}};
      case Ldstr: return {{.kind = Kind::Text, .text = resolver().resolve_string(token)}};
      case Ceq: {
        const auto [left, right] = std::pair(integer_in(operands[0]), integer_in(operands[1]));
        return left && right ? Value{{Kind::Integer, left == right}} : unknown();
      }
      case Ret:
        if (!operands.empty())
          flow_.demand(operands.back(), scanner_.annotations().of(method_).result, Sink::Result, "its result");
        return {};
      case Ldtoken: return load_token(token);
      case Jmp:
      case Call:
      case Callvirt:
      case Newobj:
      case Ldftn:
      case Ldvirtftn: return evaluate_method(instruction, operands);
      default: break;
    }
    if (!instruction.has_token() || instruction.opcode == Calli) return unknown();
    Type* type = resolver().resolve_type(token);
    scanner_.satisfy_arguments(type, method_);
    return instruction.opcode == Castclass || instruction.opcode == Isinst
               ? operands[0]
               : unknown(instruction.opcode == Box ? type : nullptr);
  }

  Value evaluate_variable(const IlInstruction& instruction, const std::vector<Value>& operands) {
    const bool is_argument = instruction.is_in(Il::Ldarg, Il::Starg);
    const auto index = static_cast<size_t>(instruction.operand);
    const auto [entry, is_new] = variables_.try_emplace({is_argument, index});
    Variable& variable = entry->second;
    if (is_new && is_argument) variable.value = argument(index);
    if (instruction.opcode == Il::Ldarg || instruction.opcode == Il::Ldloc) {
      variable.is_read = true;
      return variable.value;
    }
    // Anything may be stored through its address.
    has_changed_ |= merge(variable.value, operands.empty() ? unknown() : operands[0]) && variable.is_read;
    return unknown();
  }

  Value argument(size_t index) const {
    const std::vector<Members>& promised = scanner_.annotations().of(method_).arguments;
    if (index >= promised.size()) return unknown();
    const size_t first = method_->is_static() ? 0 : 1;
    return annotated(promised[index],
                     index < first ? method_->owner() : method_->signature().parameters[index - first]);
  }

  Value evaluate_field(const IlInstruction& instruction, const std::vector<Value>& operands) {
    Field* field = resolver().resolve_field(instruction.token());
    scanner_.use(field);
    scanner_.satisfy_arguments(field->owner(), method_);
    const Members promised = scanner_.annotations().of(field);
    if (instruction.opcode == Il::Stfld || instruction.opcode == Il::Stsfld) {
      if (promised != 0) flow_.demand(operands.back(), promised, Sink::Field, definition_of(field).describe());
      return {};
    }
    if (instruction.opcode == Il::Ldflda || instruction.opcode == Il::Ldsflda) {
      // Any type may be stored through its address.
      if (promised != 0 && !scanner_.is_of_framework(row_.module)) scanner_.open_reflection();
      return unknown();
    }
    const std::optional<int64_t> constant = scanner_.features().constant_of(field);
    return constant ? Value{{Kind::Integer, *constant}} : annotated(promised, field->type());
  }

  Value evaluate_method(const IlInstruction& instruction, std::vector<Value>& operands) {
    const Il opcode = instruction.opcode;
    Method* callee = resolver().resolve_method(instruction.token());
    // A static virtual method can only be called through a constraint.
    const bool is_virtual = opcode == Il::Callvirt || opcode == Il::Ldvirtftn || callee->is_static();
    is_virtual ? scanner_.call_virtually(callee) : scanner_.reach(callee);
    scanner_.satisfy_arguments(callee, method_);
    if (opcode == Il::Ldftn || opcode == Il::Ldvirtftn) {
      // Delegate.Method shows it.
      scanner_.marks().add(definition_of(callee), Use::Exposed);
      flow_.let_escape(callee);
      return unknown();
    }
    if (opcode != Il::Newobj) return flow_.call(callee, operands);
    scanner_.construct(callee->owner());
    operands.insert(operands.begin(), Value());
    flow_.call(callee, operands);
    const bool names_assembly = operands.size() == 2 && callee->owner()->is_named("System.Reflection", "AssemblyName");
    return names_assembly ? operands[1] : unknown(callee->owner());
  }

  Value load_token(Token token) {
    const TokenResolver::Member member = resolver().resolve_member(token);
    if (Type* const* type = std::get_if<Type*>(&member)) {
      // A generic definition has only its own parameters for arguments, which satisfy themselves.
      scanner_.satisfy_arguments(*type, method_);
      return type_value(*type);
    }
    if (Method* const* method = std::get_if<Method*>(&member)) {
      scanner_.expose(*method);
      scanner_.satisfy_arguments(*method, method_);
      flow_.let_escape(*method);
      return {{Kind::Method}};
    }
    Field* field = std::get<Field*>(member);
    // The compiler takes the token of an array's initial data.
    field->has_rva() ? scanner_.use(field) : scanner_.expose(field);
    return unknown();
  }

  TokenResolver& resolver() const { return method_->resolver(); }

  struct Variable {
    Value value;
    bool is_read = false;
  };

  Scanner& scanner_;
  Method* method_;
  const Row row_;
  const IlBody body_;
  ValueFlow flow_;
  std::map<uint32_t, Block> blocks_;
  std::map<std::pair<bool, size_t>, Variable> variables_;  // By whether it is an argument, and its index.
  std::vector<Value> stack_;
  bool has_changed_ = false;
};

// The loader finds an [UnsafeAccessor]'s member, and gives the method IL that names it.
void scan_accessor(Scanner& scanner, Method* method) {
  const MethodBody* body = method->body();
  for (uint32_t offset = 0; body != nullptr && offset < body->il.size();) {
    const IlInstruction instruction = vm::read_il(body->il, offset);
    offset = instruction.end;
    if (instruction.is_in(Il::Ldfld, Il::Stsfld)) {
      scanner.expose(method->resolver().resolve_field(instruction.token()));
    } else if (is_call(instruction.opcode)) {
      scanner.expose(method->resolver().resolve_method(instruction.token()));
    }
  }
}

}  // namespace

void scan_body(Scanner& scanner, Method* method) {
  const Row row = definition_of(method);
  const uint32_t address = row.get(column::method_def_address);
  if (address == 0) return scan_accessor(scanner, method);
  BodyScan(scanner, method, parse_il_body(row.metadata().data_at(address))).run();
}

}  // namespace hunch::pack
