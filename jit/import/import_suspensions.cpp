// A method is suspended by saving its IL's state in a continuation, and returning that. It is resumed in other code,
// its resumer, which is the same IL with a way in after each await. So the code that first runs has no way in but its
// start, and is inlined and optimised like any other.
#include <algorithm>

#include "jit/async/outcomes.h"
#include "jit/import/importer.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/debugging.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

const BitSet& Importer::live_at(uint32_t offset) {
  if (!liveness_) liveness_.emplace(source_, summary_, graph_.arena);
  return liveness_->live_at(offset);
}

// Null for a byref, or what may hold one. Those do not outlive an await, and come back as zeros.
vm::Type* Importer::type_to_save(const vm::ValueLayout& layout) const {
  using enum vm::CoreType;
  if (layout.type) return layout.type->is_byref_like() ? nullptr : layout.type;
  constexpr vm::CoreType types[] = {SByte, Byte, Int16, UInt16, Int32, Int64, Single, Double, Object};
  const Scalar scalar = layout.pieces[0].scalar;
  return scalar == Scalar::Byref ? nullptr : vm::core_type(method_->world(), types[static_cast<int>(scalar)]);
}

// Folding may change how wide a value on the stack is, and whether a struct of one field is taken for that field. So a
// float is saved in both sizes, since converting would change a signalling NaN.
Importer::Layouts Importer::layouts_to_save(const Value& value) const {
  if (value.is_in_memory() || value.part_count() > 1 || (value.layout && value.layout->has_vector))
    return type_to_save(*value.layout) ? Layouts{value.layout} : Layouts{};
  const ValueType type = value.layout ? value_type_of(value.layout->pieces[0].scalar) : value.parts[0]->type;
  if (is_float(type)) return {&layout_of(Scalar::F32), &layout_of(Scalar::F64)};
  return {&layout_of(type == ValueType::Ref ? Scalar::Ref : Scalar::I64)};
}

// Fills `suspended`, which saves the live variables and the stack and returns. A resumer also gets the way back.
void Importer::import_suspension(const Await& await, Block* suspended, Instruction* callees) {
  Region* region = builder_.block()->region;
  std::vector<const Variable*> saved_variables;
  std::vector<const Variable*> lost_variables;
  std::vector<vm::Type*> types;
  const auto keep = [&](size_t index) {
    vm::Type* type = type_to_save(*variables_[index].layout);
    (type ? saved_variables : lost_variables).push_back(&variables_[index]);
    if (type) types.push_back(type);
  };
  // Every tier must save the same. A debug build saves all, for a debugger to show after the await.
  if (source_->kind() == vm::MethodKind::Defined && vm::is_debug_build(*source_->module())) {
    for (size_t index = 0; index < argument_count_ + body_.locals.size(); index++) keep(index);
  } else {
    live_at(await.end).for_each(keep);
  }
  for (const Value& value : stack_) {
    for (const vm::ValueLayout* layout : layouts_to_save(value)) types.push_back(type_to_save(*layout));
  }
  carried_values_ += types.size();
  const bool is_resumer = role_ == vm::AsyncRole::Resumer;
  const ContinuationBuilder frame(
      builder_, is_resumer ? method_->stub_target() : method_,
      {await.scheduling, summary_.clauses.at(il_.offset) != nullptr, vm::awaited_result(await.form), types});

  builder_.move_to(suspended);
  Instruction* continuation = continuation_to_fill(frame.type());
  size_t field = 0;
  const auto save = [&](const vm::ValueLayout& layout, const Value& value) {
    builder_.store_value(layout, continuation, frame.offset_of_saved(field++), value, Flag::Field);
  };
  for (const auto* variable : saved_variables)
    save(*variable->layout,
         variable->address ? builder_.load_value(*variable->layout, variable->address) : variable->value);
  for (const Value& value : stack_) {
    const bool is_byref = value.part_count() == 1 && value.parts[0]->type == ValueType::Byref && !value.is_in_memory();
    for (const vm::ValueLayout* layout : layouts_to_save(value)) save(*layout, is_byref ? graph_.i64(0) : value);
  }
  frame.chain(continuation, callees, role_ == vm::AsyncRole::Body ? std::optional(saved_contexts()) : std::nullopt);
  report_await(continuation, false);
  if (monitor_) call_monitor("Exit");
  builder_.return_value(suspended_outcome(builder_, method_, continuation));
  if (!resumer_entry_) return;

  builder_.move_to(graph_.add_block(builder_.outer_region));
  const std::span<std::atomic<uint32_t>> counts = builder_.edge_counts_at(await.offset, await_counts);
  const float seen = counts.empty() ? 0 : static_cast<float>(counts[resumed_count].load(std::memory_order_relaxed));
  resume_points_.push_back({await.offset, builder_.block(), seen + tuning::edge_doubt});
  if (builder_.unit.tier == vm::Tier::Probing) builder_.count(&counts[resumed_count]);
  continuation = builder_.load(Scalar::Ref, hidden_variable(continuation_variable));
  builder_.throw_if(Condition::NotEqual, builder_.type_of(continuation), graph_.type_constant(frame.type()),
                    vm::FailureKind::InvalidProgram);
  field = 0;
  for (const auto* variable : saved_variables)
    builder_.store_value(*variable->layout, variable->address, 0, frame.take_saved(continuation, field++));
  for (const auto* variable : lost_variables) builder_.clear(*variable->layout, variable->address);
  const std::span<const Value> stack = graph_.arena.copy(stack_);
  for (Value& value : stack_) {
    const vm::ValueLayout& layout = value.layout ? *value.layout : layout_of(scalar_of(value.parts[0]->type));
    const Layouts saved = layouts_to_save(value);
    const size_t chosen = saved.size() > 1 && layout.pieces[0].scalar == Scalar::F64 ? 1 : 0;
    value = saved.empty() ? builder_.load_value(layout, builder_.add_cleared_slot(layout))
                          : builder_.coerce(frame.take_saved(continuation, field + chosen), layout);
    field += saved.size();
  }
  builder_.continue_in(region);
  report_await(continuation, true);
  push_result(frame.take_result(continuation));
  summary_.offsets[await.end].ways_in = 2;
  jump_to(await.end);
  stack_.assign(stack.begin(), stack.end());
}

// A resumer that is suspended where it was before, as in a loop, uses the same object again.
Instruction* Importer::continuation_to_fill(vm::Type* type) {
  if (role_ != vm::AsyncRole::Resumer || !summary_.has_loop) return builder_.new_object(type);
  Instruction* variable = hidden_variable(continuation_variable);
  Block* allocate = graph_.add_block(builder_.outer_region);
  Block* fill = graph_.add_block(builder_.outer_region);
  builder_.branch(Condition::NotEqual, builder_.type_of(builder_.load(Scalar::Ref, variable)),
                  graph_.type_constant(type), allocate, fill);
  builder_.move_to(allocate);
  builder_.store(Scalar::Ref, variable, 0, builder_.new_object(type));
  builder_.jump(fill);
  builder_.move_to(fill);
  return builder_.load(Scalar::Ref, variable);
}

void Importer::enter_resumer() {
  variables_ = graph_.arena.array<Variable>(summary_.variables.size());
  for (size_t index = 0; index < variables_.size(); index++) {
    variables_[index] = {&layout_of_variable(index)};
    Instruction* address = add_variable_slot(index);
    if (builder_.unit.has_step_points) builder_.clear(*variables_[index].layout, address);
  }
  for (const size_t variable : {continuation_variable, result_variable}) {
    Instruction* address = hidden_variable(variable);
    builder_.store_value(*address->slot->layout, address, 0, builder_.arguments[variable]);
  }
  builder_.count_call();
  if (!builder_.is_inlined()) builder_.emit(Opcode::Poll, ValueType::Void);
  resumer_entry_ = builder_.block();
}

// A binary search, which splits the points by their weight.
void Importer::dispatch_to(std::span<const ResumePoint> points) {
  if (points.size() == 1) return builder_.jump(points[0].block);
  float total = 0;
  for (const ResumePoint& point : points) total += point.weight;
  size_t count = 1;
  float weight = points[0].weight;
  while (count + 1 < points.size() && weight + points[count].weight / 2 < total / 2) weight += points[count++].weight;
  Block* earlier = graph_.add_block(builder_.outer_region);
  Block* later = graph_.add_block(builder_.outer_region);
  builder_.branch(Condition::Less, await_offset_of(builder_, builder_.arguments[continuation_variable].scalar()),
                  graph_.i32(points[count].await_offset), earlier, later, weight / total);
  builder_.move_to(earlier);
  dispatch_to(points.first(count));
  builder_.move_to(later);
  dispatch_to(points.subspan(count));
}

void Importer::close_resumer() {
  builder_.origin.il_offset = 0;
  builder_.move_to(resumer_entry_);
  if (resume_points_.empty()) {
    builder_.throw_with(vm::Helper::ThrowKind, {graph_.i64(static_cast<int64_t>(vm::FailureKind::InvalidProgram))});
  } else {
    std::ranges::sort(resume_points_, {}, &ResumePoint::await_offset);
    dispatch_to(resume_points_);
  }
  if (!builder_.is_inlined()) remove_unreachable_blocks(graph_);
}

}  // namespace hunch::jit
