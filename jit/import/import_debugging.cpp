// What a debugger needs of a method's code: step points in tier 0, and in tier 1 a way out of a long loop.
#include "jit/import/importer.h"
#include "vm/jit_interface/debugging.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

// A debug build starts a statement only where the stack is empty, or after a nop. Any other may keep a variable on the
// stack. A step out ends after a call.
// No frame returns without passing a point, so one that a stopped program shows stays where it is.
void Importer::import_step_point(Il previous) {
  using enum Il;
  const bool is_boundary = stack_.empty() || previous == Nop || previous == Call || previous == Callvirt ||
                           previous == Calli || previous == Newobj || il_.opcode == Ret || il_.opcode == Tail;
  if (prefixes_.start != il_.offset || (!is_boundary && vm::is_debug_build(*source_->module()))) return;
  builder_.emit_with_immediate(Opcode::StepPoint, ValueType::Void, {}, vm::step_cell(source_->token(), il_.offset));
}

void Importer::report_await(Instruction* continuation, bool is_resumed) {
  if (!builder_.unit.has_step_points) return;
  builder_.call_runtime(vm::Helper::ReachAwait, ValueType::Void, {continuation, graph_.i64(is_resumed ? 1 : 0)});
}

bool Importer::is_in_outer_loop(uint32_t header) const {
  for (uint32_t offset = header; offset < body_.il.size();) {
    const IlInstruction instruction = read_il(body_.il, offset);
    if (instruction.is_branch() && instruction.operand < header) return true;
    offset = instruction.end;
  }
  return false;
}

// if (entry->is_dropped) { put the variables back in the tier-0 frame; return leave_loop()(frame pointer); }
//
// Inner loops do without the test, which would keep them from being vectorised.
void Importer::let_loop_leave() {
  const uint32_t header = builder_.origin.il_offset;
  if (!stack_.empty() || summary_.clauses.at(header, ClauseRange::Part::Handler) || is_in_outer_loop(header)) return;
  Block* leave = graph_.add_block(nullptr);
  Block* carry_on = graph_.add_block(builder_.block()->region);
  Instruction* entry = graph_.address_constant(builder_.unit.droppable_entry);
  builder_.branch(Condition::NotEqual,
                  builder_.load(Scalar::U8, entry, offsetof(vm::OsrEntry, is_dropped), Flag::Volatile), graph_.i32(0),
                  leave, carry_on, 0);

  builder_.move_to(leave);
  const BitSet& live = live_at(header);
  for (size_t index = 0; index < variables_.size(); index++) {
    const IlSummary::Variable uses = summary_.variables[index];
    const Variable& variable = variables_[index];
    const bool may_have_changed = uses.is_address_taken || (uses.is_stored && live.contains(index));
    if (!may_have_changed || !variable.address->is(Opcode::SlotAddress)) continue;
    builder_.store_value(*variable.layout, builder_.arguments[0].scalar(), builder_.unit.variable_offsets[index],
                         builder_.load_value(*variable.layout, variable.address));
  }
  hand_frame_over(builder_.call_runtime(vm::Helper::LeaveLoop, ValueType::I64, {entry, graph_.i64(header)}));
  builder_.move_to(carry_on);
}

}  // namespace hunch::jit
