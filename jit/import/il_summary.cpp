#include "jit/import/il_summary.h"

#include <array>

#include "jit/import/il_rules.h"
#include "jit/policy/method_limits.h"
#include "jit/policy/tuning.h"
#include "jit/values/il.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

// What matters of an opcode, as bits. Most instructions need no more than these to be added to the method's.
namespace trait {
constexpr uint8_t calls = 1, returns = 2, allocates_stack = 4, unlike_accessor = 8, names_variable = 16;
constexpr uint8_t is_unusual = 32;  // It is a prefix, or control does not simply go on.
}  // namespace trait

constexpr uint8_t traits_of(const IlInstruction& instruction) {
  using enum Il;
  const Il opcode = instruction.opcode;
  const auto bit_if = [](bool holds, uint8_t bit) { return holds ? bit : 0; };
  const bool suits_accessor =
      opcode == Ldarg || opcode == Ret || instruction.is_in(Ldnull, LdcR8) || instruction.is_in(Ldfld, Stfld);
  return bit_if(instruction.is_in(Jmp, Calli) || opcode == Callvirt || opcode == Newobj, trait::calls) |
         bit_if(opcode == Ret || opcode == Jmp, trait::returns) | bit_if(opcode == Localloc, trait::allocates_stack) |
         bit_if(!suits_accessor, trait::unlike_accessor) |
         bit_if(instruction.is_in(Ldarg, Stloc), trait::names_variable) |
         bit_if(is_prefix(opcode) || instruction.is_branch() || opcode == Switch || !instruction.falls_through(),
                trait::is_unusual);
}

constexpr std::array<uint8_t, vm::il_opcode_limit> opcode_traits = [] {
  std::array<uint8_t, vm::il_opcode_limit> all{};
  for (size_t code = 0; code < all.size(); code++) all[code] = traits_of({static_cast<Il>(code)});
  return all;
}();

class Scanner {
 public:
  Scanner(vm::Method* method, size_t hidden_count, Arena& arena)
      : body_(*method->body()), argument_count_(vm::argument_count(method)) {
    check_limit(body_.il.size(), vm::limits::il_size_in_bytes, "bytes of IL");
    summary_.clauses = ClauseTree(body_.clauses, body_.il.size(), arena);
    summary_.offsets = arena.array<IlSummary::Offset>(body_.il.size() + 1);
    summary_.variables = arena.array<IlSummary::Variable>(argument_count_ + body_.locals.size() + hidden_count);
  }

  IlSummary scan() {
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
    uint8_t all_traits = 0;
    for (uint32_t offset = 0; offset < body_.il.size();) {
      const IlInstruction instruction = read_il(body_.il, offset);
      all_traits |= scan(instruction);
      offset = instruction.end;
    }
    summary_.has_return = (all_traits & trait::returns) != 0;
    summary_.has_localloc = (all_traits & trait::allocates_stack) != 0;
    summary_.is_accessor = (all_traits & trait::unlike_accessor) == 0 && body_.locals.empty() && !has_clauses_ &&
                           body_.il.size() <= tuning::max_accessor_size_in_bytes;
    for (const IlSummary::Offset& offset : summary_.offsets.first(summary_.has_branch ? body_.il.size() : 0)) {
      if (offset.starts_block && !offset.is_instruction)
        fail_invalid_il("a branch goes into the middle of an instruction");
    }
    return summary_;
  }

 private:
  // Returns its traits.
  uint8_t scan(const IlInstruction& instruction) {
    const uint8_t traits = opcode_traits[static_cast<size_t>(instruction.opcode)];
    summary_.offsets[instruction.offset].is_instruction = true;
    summary_.instruction_count++;
    summary_.call_count += traits & trait::calls;
    if ((traits & trait::names_variable) != 0) note_variable(instruction);
    if (has_clauses_ || (traits & trait::is_unusual) != 0) {
      scan_control(instruction);
    } else {
      add_way_in(instruction.end, false);
    }
    return traits;
  }

  void scan_control(const IlInstruction& instruction) {
    if (has_clauses_) check_placement(summary_.clauses, instruction);
    if (is_prefix(instruction.opcode)) check_prefix(body_.il, instruction);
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
    offset.ways_in = offset.ways_in == 0 ? 1 : 2;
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
    variable.is_used_by_filter |= has_clauses_ && filter_at(instruction.offset) != nullptr;
  }

  const ClauseRange* filter_at(uint32_t offset) const { return summary_.clauses.at(offset, ClauseRange::Part::Filter); }

  const vm::MethodBody& body_;
  const uint32_t argument_count_;
  const bool has_clauses_ = !body_.clauses.empty();
  IlSummary summary_{};
};

}  // namespace

IlSummary summarize_il(vm::Method* method, Arena& arena, size_t hidden_count) {
  return Scanner(method, hidden_count, arena).scan();
}

}  // namespace hunch::jit
