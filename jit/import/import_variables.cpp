#include "jit/import/importer.h"

namespace hunch::jit {

bool Importer::is_pinned(size_t index) const {
  return index - argument_count_ < body_.locals.size() && body_.locals[index - argument_count_].is_pinned;
}

const vm::ValueLayout& Importer::layout_of_variable(size_t index) const {
  if (index < argument_count_) return vm::argument_layout(source_, index);
  const size_t local = index - argument_count_;
  if (local < body_.locals.size()) return layout_of(body_.locals[local].type);
  const bool is_result = role_ == vm::AsyncRole::Resumer && local - body_.locals.size() == result_variable;
  return layout_of(is_result ? Scalar::Byref : Scalar::Ref);
}

Instruction* Importer::hidden_variable(size_t number) const {
  return variables_[argument_count_ + body_.locals.size() + number].address;
}

Instruction* Importer::add_variable_slot(size_t index) {
  Instruction* address = graph_.add_slot(*variables_[index].layout);
  address->slot->is_pinned = is_pinned(index);
  address->slot->is_exposed = is_pinned(index) || summary_.variables[index].is_used_by_filter;
  return variables_[index].address = address;
}

// Tier 0 keeps variables in slots, which its loops hand over and which keep objects alive as .NET's first tier does.
// Code that runs straight to at most one call has no use for either.
bool Importer::must_live_in_frame(uint32_t argument) const {
  const IlSummary::Variable uses = summary_.variables[argument];
  if (uses.is_used_by_filter || builder_.unit.has_step_points) return true;
  if (builder_.optimizes) return false;
  // A large struct is in the caller's frame already.
  if (!summary_.has_loop && builder_.arguments[argument].is_in_memory()) return false;
  if (summary_.has_branch) return true;
  const bool is_seen_alive = summary_.call_count > (uses.is_loaded ? 1 : 0);
  return is_seen_alive && !layout_of_variable(argument).traced.empty();
}

void Importer::create_variables() {
  checks_.check_variables();
  variables_ = graph_.arena.array<Variable>(summary_.variables.size());
  for (uint32_t index = 0; index < argument_count_; index++) {
    const IlSummary::Variable uses = summary_.variables[index];
    const Value& argument = builder_.arguments[index];
    Variable& variable = variables_[index] = {&layout_of_variable(index)};
    const bool needs_own_slot = must_live_in_frame(index);
    if (!needs_own_slot && argument.is_in_memory()) {
      variable.address = argument.parts[0];
    } else if (!needs_own_slot && !uses.is_stored && !uses.is_address_taken) {
      variable.value = argument;
    } else {
      Instruction* address = add_variable_slot(index);
      if (uses.is_address_taken) builder_.clear_padding(*variable.layout, address);
      builder_.store_value(*variable.layout, address, 0, argument);
    }
  }
  for (size_t index = argument_count_; index < variables_.size(); index++) {
    const vm::ValueLayout& layout = layout_of_variable(index);
    variables_[index] = {&layout};
    Instruction* address = add_variable_slot(index);
    // A frame starts with its slots that hold references cleared, but an inlined method may run many times in one.
    const bool needs_clearing = layout.traced.empty() ? body_.init_locals : builder_.optimizes;
    if (needs_clearing) builder_.clear(layout, address);
  }
}

// Whatever may be known by its address stays in the old frame, or moves only on trial. An optimised loop copies the
// rest, for the optimiser to have.
void Importer::adopt_variables() {
  Instruction* frame = builder_.arguments[0].scalar();
  frame->set(Flag::NotNull);
  variables_ = graph_.arena.array<Variable>(summary_.variables.size());
  for (size_t index = 0; index < variables_.size(); index++) {
    const IlSummary::Variable uses = summary_.variables[index];
    const vm::ValueLayout& layout = layout_of_variable(index);
    Instruction* old_home = builder_.address(frame, builder_.unit.variable_offsets[index]);
    variables_[index] = {&layout, old_home};
    const bool stays = (uses.is_address_taken && layout.pieces.empty()) || uses.is_used_by_filter || is_pinned(index);
    if (stays || !builder_.optimizes) continue;
    builder_.store_value(layout, add_variable_slot(index), 0, builder_.load_value(layout, old_home));
    if (uses.is_address_taken) {
      graph_.moved_variables.push_back({variables_[index].address, builder_.unit.variable_offsets[index]});
    } else if (!layout.traced.empty() && !builder_.unit.expects_debugger) {
      builder_.clear(layout, old_home);
    }
  }
  if (!graph_.moved_variables.empty()) takes_address_ = graph_.arena.array<bool>(body_.il.size());
}

void Importer::witness_pointers() {
  for (const Variable& variable : variables_) {
    for (const auto [offset, scalar] : variable.layout->pieces) {
      if (scalar != Scalar::Byref && scalar != Scalar::I64) continue;
      builder_.emit(Opcode::Witness, ValueType::Void, {builder_.load(scalar, variable.address, offset)});
    }
  }
}

// Code that the graph lacks, such as that before the loop, may have kept any address that it took.
void Importer::expose_addresses_taken_elsewhere() {
  for (uint32_t offset = 0; offset < body_.il.size();) {
    const IlInstruction instruction = read_il(body_.il, offset);
    offset = instruction.end;
    if ((instruction.opcode != Il::Ldloca && instruction.opcode != Il::Ldarga) || takes_address_[instruction.offset])
      continue;
    const Il user = offset < body_.il.size() ? read_il(body_.il, offset).opcode : Il::Nop;
    const size_t index = instruction.operand + (instruction.opcode == Il::Ldloca ? argument_count_ : 0);
    if (user == Il::Initobj || user == Il::Ldfld || index >= variables_.size()) continue;
    if (variables_[index].address->is(Opcode::SlotAddress)) variables_[index].address->slot->is_exposed = true;
  }
}

std::span<Slot*> Importer::variable_slots(bool only_filtered) {
  const std::span<Slot*> slots = graph_.arena.array<Slot*>(variables_.size());
  for (size_t index = 0; index < slots.size(); index++) {
    if (!only_filtered || summary_.variables[index].is_used_by_filter) slots[index] = variables_[index].address->slot;
  }
  return slots;
}

void Importer::import_variable_access() {
  const std::span<Variable> choices = il_.opcode >= Il::Ldloc ? variables_.subspan(argument_count_, body_.locals.size())
                                                              : variables_.first(argument_count_);
  if (static_cast<size_t>(il_.operand) >= choices.size()) fail_invalid_il("there is no such argument or local");
  const Variable& variable = choices[il_.operand];
  switch (il_.opcode) {
    case Il::Ldarg:
    case Il::Ldloc:
      if (!variable.address) return push(variable.value);
      if (!variable.layout->is_struct) return push(builder_.load(variable.layout->pieces[0].scalar, variable.address));
      return push(builder_.load_value(*variable.layout, variable.address));
    case Il::Ldarga:
    case Il::Ldloca:
      if (!takes_address_.empty()) takes_address_[il_.offset] = true;
      return push(variable.address);
    default:
      if (!variable.layout->is_struct) return builder_.store_value(*variable.layout, variable.address, 0, pop_scalar());
      return builder_.store_value(*variable.layout, variable.address, 0, pop());
  }
}

}  // namespace hunch::jit
