#include "jit/import/il_rules.h"

namespace hunch::jit {
namespace {

using Part = ClauseRange::Part;
using Kind = vm::ExceptionClause::Kind;

bool may_follow(Il prefix, const IlInstruction& next) {
  using enum Il;
  const Il opcode = next.opcode;
  const bool is_access = next.is_in(LdindI1, StindR8) || next.is_in(Cpblk, Initblk) || opcode == StindI ||
                         opcode == Ldfld || opcode == Stfld || opcode == Ldobj || opcode == Stobj || opcode == Initobj;
  switch (prefix) {
    case Unaligned: return is_access;
    case Volatile: return is_access || opcode == Ldsfld || opcode == Stsfld;
    case Tail: return opcode == Call || opcode == Calli || opcode == Callvirt;
    case Constrained: return opcode == Call || opcode == Callvirt || opcode == Ldftn;
    case Readonly: return opcode == Ldelema || opcode == Call || opcode == Callvirt;
    default: return true;
  }
}

// A catch handler may go back to any place in its own try, which other clauses may protect too.
bool is_in_handler_of(const ClauseTree& clauses, uint32_t offset, const ClauseRange& protects) {
  for (const ClauseRange* range = clauses.at(offset); range; range = range->parent) {
    if (range->part == Part::Handler && range->partner->start == protects.start && range->partner->end == protects.end)
      return true;
  }
  return false;
}

}  // namespace

void check_transfer(const ClauseTree& clauses, const IlInstruction& source, uint32_t target) {
  if (clauses.at(source.offset) == clauses.at(target)) return;
  if (clauses.at(source.offset, Part::Filter) != clauses.at(target, Part::Filter))
    fail_invalid_il("a branch enters or leaves a filter");
  for (const ClauseRange* entered = clauses.at(target); entered && !entered->contains(source.offset);
       entered = entered->parent) {
    if (entered->part == Part::Handler) fail_invalid_il("a branch enters a handler");
    if (entered->start != target && !is_in_handler_of(clauses, source.offset, *entered))
      fail_invalid_il("a branch enters the middle of a try");
  }
  for (const ClauseRange* left = clauses.at(source.offset); left && !left->contains(target); left = left->parent) {
    if (source.opcode != Il::Leave) fail_invalid_il("control goes out of a try or a handler without a leave");
    if (left->part == Part::Handler && (left->clause->kind == Kind::Finally || left->clause->kind == Kind::Fault))
      fail_invalid_il("a leave goes out of a finally or a fault handler");
  }
}

void check_placement(const ClauseTree& clauses, const IlInstruction& instruction) {
  const uint32_t offset = instruction.offset;
  const bool returns = instruction.opcode == Il::Ret || instruction.opcode == Il::Jmp;
  if (returns && (clauses.at(offset, Part::Try) || clauses.at(offset, Part::Handler)))
    fail_invalid_il("the method returns from within a try or a handler");
  if (instruction.opcode == Il::Localloc && (clauses.at(offset, Part::Handler) || clauses.at(offset, Part::Filter)))
    fail_invalid_il("localloc is within a handler or a filter");
}

void check_prefix(std::span<const uint8_t> il, const IlInstruction& prefix) {
  constexpr int max_prefixes = 8;  // There are fewer kinds.
  IlInstruction next = read_il(il, prefix.end);
  for (int count = 0; is_prefix(next.opcode) && count < max_prefixes; ++count) next = read_il(il, next.end);
  if (!may_follow(prefix.opcode, next)) fail_invalid_il("a prefix does not suit its instruction");
  if (prefix.opcode == Il::Tail && read_il(il, next.end).opcode != Il::Ret)
    fail_invalid_il("a tail call is not followed by ret");
}

}  // namespace hunch::jit
