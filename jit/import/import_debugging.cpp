// What a debugger needs of a method's code: step points in tier 0, and in tier 1 a way out of a long loop.
#include "jit/import/importer.h"
#include "vm/jit_interface/debugging.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

struct LoopShape {
  bool is_nested = false;
  bool has_call = false;
  bool has_switch = false;
  bool may_be_endless = false;  // As `while (true)` and `while (!isOver)` are, and no loop over a sequence is.
};

LoopShape shape_of_loop(std::span<const uint8_t> il, uint32_t header) {
  using enum Il;
  LoopShape shape;
  LoopShape so_far;
  Il previous = Nop;
  for (uint32_t offset = header; offset < il.size();) {
    const IlInstruction instruction = read_il(il, offset);
    const Il opcode = instruction.opcode;
    so_far.has_call |= opcode == Call || opcode == Callvirt;
    so_far.has_switch |= opcode == Switch;
    if (instruction.is_branch() && instruction.operand == header) {
      so_far.may_be_endless =
          opcode == Br || opcode == Brfalse || (opcode == Brtrue && (previous == Ldfld || previous == Ldsfld));
      shape = so_far;
    }
    if (instruction.is_branch() && instruction.operand < header) shape.is_nested = so_far.is_nested = true;
    previous = opcode;
    offset = instruction.end;
  }
  return shape;
}

// The test keeps a loop from being vectorised, and loads from being hoisted. So with no sign of a debugger it goes only
// in what looks like a service's main loop, where a debugger that attaches would otherwise wait for ever.
bool is_worth_testing(LoopShape loop, bool expects_debugger) {
  if (expects_debugger) return !loop.is_nested || loop.has_call;
  return !loop.is_nested && loop.may_be_endless && loop.has_call && !loop.has_switch;
}

}  // namespace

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

// if (entry->is_dropped) { put the variables back in the tier-0 frame; return leave_loop()(frame pointer); }
void Importer::let_loop_leave() {
  const uint32_t header = builder_.origin.il_offset;
  if (!stack_.empty() || summary_.clauses.at(header, ClauseRange::Part::Handler) ||
      !is_worth_testing(shape_of_loop(body_.il, header), builder_.unit.expects_debugger))
    return;
  Block* leave = graph_.add_block(nullptr);
  Block* carry_on = graph_.add_block(builder_.block()->region);
  Instruction* entry = graph_.address_constant(builder_.unit.droppable_entry);
  builder_.branch(Condition::NotEqual,
                  builder_.load(Scalar::U8, entry, offsetof(vm::OsrEntry, is_dropped), Flag::Volatile), graph_.i32(0),
                  leave, carry_on, 0);

  builder_.move_to(leave);
  const BitSet& live = live_at(header);
  for (size_t index = 0; index < variables_.size(); index++) {
    const Variable& variable = variables_[index];
    const bool is_hidden = index >= argument_count_ + body_.locals.size();
    const bool is_needed = is_hidden || live.contains(index) || summary_.variables[index].is_address_taken;
    if (!is_needed || !variable.address->is(Opcode::SlotAddress)) continue;
    builder_.store_value(*variable.layout, builder_.arguments[0].scalar(), builder_.unit.variable_offsets[index],
                         builder_.load_value(*variable.layout, variable.address));
  }
  hand_frame_over(builder_.call_runtime(vm::Helper::LeaveLoop, ValueType::I64, {entry, graph_.i64(header)}));
  builder_.move_to(carry_on);
}

}  // namespace hunch::jit
