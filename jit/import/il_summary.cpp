#include "jit/import/il_summary.h"

#include <algorithm>

#include "jit/import/il_rules.h"
#include "jit/policy/method_limits.h"
#include "jit/policy/tuning.h"
#include "jit/values/il.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

bool is_call(const IlInstruction& instruction) {
  using enum Il;
  return instruction.is_in(Jmp, Calli) || instruction.opcode == Callvirt || instruction.opcode == Newobj;
}

bool suits_accessor(const IlInstruction& instruction) {
  using enum Il;
  return instruction.opcode == Ldarg || instruction.opcode == Ret || instruction.is_in(Ldnull, LdcR8) ||
         instruction.is_in(Ldfld, Stfld);
}

class Scanner {
 public:
  Scanner(vm::Method* method, Arena& arena) : body_(*method->body()), argument_count_(vm::argument_count(method)) {
    check_limit(body_.il.size(), vm::limits::il_size_in_bytes, "bytes of IL");
    summary_.clauses = ClauseTree(body_.clauses, body_.il.size(), arena);
    summary_.offsets = arena.array<IlSummary::Offset>(body_.il.size() + 1);
    summary_.variables = arena.array<IlSummary::Variable>(argument_count_ + body_.locals.size());
  }

  IlSummary scan() {
    summary_.is_accessor =
        body_.il.size() <= tuning::max_accessor_size_in_bytes && body_.locals.empty() && body_.clauses.empty();
    summary_.has_branch = !body_.clauses.empty();
    add_way_in(0, true);
    for (const ClauseRange& range : summary_.clauses.ranges()) {
      summary_.offsets[range.start].starts_block = true;
      summary_.offsets[range.end].starts_block = true;
      if (range.part == ClauseRange::Part::Try) continue;
      summary_.offsets[range.start].starts_handler = true;
      add_way_in(range.start, true);
    }
    if (summary_.offsets[0].starts_handler) fail_invalid_il("the method starts in a handler");
    for (uint32_t offset = 0; offset < body_.il.size();) {
      const IlInstruction instruction = read_il(body_.il, offset);
      scan(instruction);
      offset = instruction.end;
    }
    for (const IlSummary::Offset& offset : summary_.offsets.first(body_.il.size())) {
      if (offset.starts_block && !offset.is_instruction)
        fail_invalid_il("a branch goes into the middle of an instruction");
    }
    return summary_;
  }

 private:
  void scan(const IlInstruction& instruction) {
    summary_.offsets[instruction.offset].is_instruction = true;
    summary_.instruction_count++;
    summary_.has_return |= instruction.opcode == Il::Ret || instruction.opcode == Il::Jmp;
    summary_.has_localloc |= instruction.opcode == Il::Localloc;
    if (has_clauses_) check_placement(summary_.clauses, instruction);
    if (is_prefix(instruction.opcode)) check_prefix(body_.il, instruction);
    summary_.call_count += is_call(instruction) ? 1 : 0;
    summary_.is_accessor = summary_.is_accessor && suits_accessor(instruction);
    if (instruction.is_in(Il::Ldarg, Il::Stloc)) note_variable(instruction);
    if (instruction.is_branch()) add_branch(instruction, instruction.operand);
    const bool is_switch = instruction.opcode == Il::Switch;
    summary_.has_branch |= instruction.is_branch() || is_switch;
    for (uint32_t i = 0; is_switch && i < instruction.operand; i++) {
      add_branch(instruction, switch_target(body_.il, instruction, i));
    }
    if (!instruction.falls_through()) return;
    // The importer reports control that falls into a handler, unless that code is dead.
    if (has_clauses_ && !summary_.offsets[instruction.end].starts_handler)
      check_transfer(summary_.clauses, instruction, instruction.end);
    add_way_in(instruction.end, instruction.is_branch() || is_switch);
  }

  void add_way_in(uint32_t target, bool starts_block) {
    IlSummary::Offset& offset = summary_.offsets[target];
    if (offset.ways_in < 2) offset.ways_in++;
    offset.starts_block |= starts_block;
  }

  void add_branch(const IlInstruction& instruction, int64_t target) {
    if (static_cast<uint64_t>(target) >= body_.il.size()) fail_invalid_il("a branch leaves the method");
    if (has_clauses_) check_transfer(summary_.clauses, instruction, target);
    add_way_in(target, true);
    if (target > instruction.offset) return;
    summary_.offsets[target].is_loop_header = true;
    summary_.has_loop = true;
  }

  void note_variable(const IlInstruction& instruction) {
    const bool is_local = instruction.opcode >= Il::Ldloc;
    // Dead code may name a variable that does not exist.
    if (static_cast<size_t>(instruction.operand) >= (is_local ? body_.locals.size() : argument_count_)) return;
    IlSummary::Variable& variable = summary_.variables[instruction.operand + (is_local ? argument_count_ : 0)];
    variable.is_loaded |= instruction.opcode == Il::Ldarg || instruction.opcode == Il::Ldloc;
    variable.is_stored |= instruction.opcode == Il::Starg || instruction.opcode == Il::Stloc;
    variable.is_address_taken |= instruction.opcode == Il::Ldarga || instruction.opcode == Il::Ldloca;
    variable.is_used_by_filter |= filter_at(instruction.offset) != nullptr;
  }

  const ClauseRange* filter_at(uint32_t offset) const { return summary_.clauses.at(offset, ClauseRange::Part::Filter); }

  const vm::MethodBody& body_;
  const uint32_t argument_count_;
  const bool has_clauses_ = !body_.clauses.empty();
  IlSummary summary_{};
};

}  // namespace

IlSummary summarize_il(vm::Method* method, Arena& arena) { return Scanner(method, arena).scan(); }

}  // namespace hunch::jit
