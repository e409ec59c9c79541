#include "jit/import/il_liveness.h"

#include <ranges>

#include "jit/policy/method_limits.h"
#include "jit/values/il.h"

namespace hunch::jit {

IlLiveness::IlLiveness(vm::Method* method, const IlSummary& summary, Arena& arena)
    : body_(*method->body()),
      summary_(summary),
      argument_count_(vm::argument_count(method)),
      arena_(arena),
      node_at_(body_.il.size() + 1),
      nodes_(1 + summary.clauses.ranges().size()),
      last_to_store_(summary.variables.size()) {
  find_runs();
  check_limit(nodes_.size() * summary.variables.size() / 64, vm::limits::live_values,
              "variables to track across awaits");
  for (Node& node : nodes_) node.live = BitSet(arena, summary.variables.size());
  for (const ClauseRange& range : summary.clauses.ranges()) {
    if (range.part == ClauseRange::Part::Try) {
      nodes_[node_of_try(&range)].protector = node_of_try(range.parent);
    } else {
      nodes_[node_of_try(range.partner)].successors.push_back(node_at_[range.start]);
    }
  }
  scan_runs();
  solve();
}

void IlLiveness::find_runs() {
  bool starts_run = true;
  for (uint32_t offset = 0; offset <= body_.il.size();) {
    if (starts_run || summary_.offsets[offset].starts_block || offset == body_.il.size()) {
      node_at_[offset] = nodes_.size();
      nodes_.push_back({.protector = node_of_try(summary_.clauses.at(offset))});
    }
    if (offset == body_.il.size()) return;
    const IlInstruction instruction = read_il(body_.il, offset);
    starts_run = instruction.opcode == Il::Call || !instruction.falls_through();
    offset = instruction.end;
  }
}

uint32_t IlLiveness::node_of_try(const ClauseRange* range) const {
  range = ClauseTree::innermost(range, ClauseRange::Part::Try);
  return range ? 1 + (range - summary_.clauses.ranges().data()) : 0;
}

// A finally leads nowhere. What follows it is live all through its try block, by way of the `leave`.
void IlLiveness::scan_runs() {
  Node* node = nullptr;
  for (uint32_t offset = 0; offset < body_.il.size();) {
    if (node_at_[offset] != 0) node = &nodes_[node_at_[offset]];
    const IlInstruction instruction = read_il(body_.il, offset);
    offset = instruction.end;
    if (instruction.is_in(Il::Ldarg, Il::Stloc)) note_access(*node, instruction);
    if (instruction.is_branch()) node->successors.push_back(node_at_[instruction.operand]);
    for (uint32_t i = 0; instruction.opcode == Il::Switch && i < instruction.operand; i++)
      node->successors.push_back(node_at_[switch_target(body_.il, instruction, i)]);
    if (instruction.falls_through() && node_at_[offset] != 0) node->successors.push_back(node_at_[offset]);
  }
}

void IlLiveness::note_access(Node& node, const IlInstruction& instruction) {
  const bool is_local = instruction.opcode >= Il::Ldloc;
  if (static_cast<size_t>(instruction.operand) >= (is_local ? body_.locals.size() : argument_count_)) return;
  const uint32_t variable = instruction.operand + (is_local ? argument_count_ : 0);
  if (last_to_store_[variable] == &node) return;
  const bool is_cleared = (instruction.opcode == Il::Ldloca || instruction.opcode == Il::Ldarga) &&
                          instruction.end < body_.il.size() && node_at_[instruction.end] == 0 &&
                          read_il(body_.il, instruction.end).opcode == Il::Initobj;
  if (instruction.opcode == Il::Starg || instruction.opcode == Il::Stloc || is_cleared) {
    node.stored.push_back(variable);
    last_to_store_[variable] = &node;
  } else {
    node.live.insert(variable);
  }
}

void IlLiveness::solve() {
  BitSet after(arena_, summary_.variables.size());
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (Node& node : std::views::reverse(nodes_)) {
      after.clear();
      for (const uint32_t successor : node.successors) after.insert_all(nodes_[successor].live);
      for (const uint32_t variable : node.stored) after.erase(variable);
      after.insert_all(nodes_[node.protector].live);
      has_grown |= node.live.insert_all(after);
    }
  }
}

}  // namespace hunch::jit
