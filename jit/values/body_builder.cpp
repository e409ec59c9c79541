#include "jit/values/body_builder.h"

#include "jit/regalloc/machine.h"
#include "jit/values/il.h"
#include "vm/jit_interface/output.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

bool returns_through_buffer(vm::Method* method) {
  const vm::ValueLayout* result = vm::result_layout(method->signature().return_type);
  return result && !result->travels_in_registers();
}

std::span<const ValueType> parameter_types(const Unit& unit, Arena& arena) {
  static constexpr ValueType for_filter[] = {ValueType::I64, ValueType::Ref};
  static constexpr ValueType for_osr[] = {ValueType::I64, ValueType::I64};
  switch (unit.entry_kind) {
    case vm::EntryKind::Filter: return for_filter;
    case vm::EntryKind::Relay:
    case vm::EntryKind::Osr: return {for_osr, returns_through_buffer(unit.method) ? 2U : 1U};
    default: return passed_types(unit.method, arena);
  }
}

}  // namespace

std::span<const ValueType> passed_types(vm::Method* method, Arena& arena) {
  ArenaVector<ValueType> types;
  for (uint32_t index = 0; index < vm::argument_count(method); index++) {
    for_each_passed_scalar(vm::argument_layout(method, index),
                           [&](Scalar scalar) { types.push_back(arena, value_type_of(scalar)); });
  }
  if (returns_through_buffer(method)) types.push_back(arena, ValueType::I64);
  return {types.begin(), types.size()};
}

BodyBuilder::BodyBuilder(Graph& graph, Expander expand, const Unit& unit)
    : ValueBuilder(graph, unit.tier == vm::Tier::Optimized, expand), unit(unit), method(unit.method) {
  origin = {graph.arena.make<InlineFrame>(method), unit.il_offset};
  move_to(graph.add_block(nullptr));
  graph.parameter_types = parameter_types(unit, graph.arena);
  const std::span<Instruction*> passed = graph.arena.array<Instruction*>(graph.parameter_types.size());
  for (size_t i = 0; i < passed.size(); i++) {
    passed[i] = emit_with_immediate(Opcode::Parameter, graph.parameter_types[i], {}, static_cast<int64_t>(i));
  }
  receive(passed);
}

BodyBuilder::BodyBuilder(Graph& graph, Expander expand, const InlineFrame& frame, std::span<Instruction* const> passed,
                         Region* region, InlinedBody& body)
    : ValueBuilder(graph, true, expand),
      unit{frame.method, vm::Tier::Optimized},
      method(frame.method),
      outer_region(region),
      inlined_(&body) {
  origin = {&frame, 0};
  body.entry = graph.add_block(region);
  move_to(body.entry);
  receive(passed);
}

void BodyBuilder::receive(std::span<Instruction* const> passed) {
  const bool is_filter = unit.entry_kind == vm::EntryKind::Filter;
  result_ = is_filter ? &layout_of(Scalar::I32) : vm::result_layout(method->signature().return_type);
  if (result_ && !result_->travels_in_registers()) return_buffer_ = passed.back();

  const bool is_whole = unit.entry_kind == vm::EntryKind::Method;
  arguments = graph.arena.array<Value>(is_whole ? vm::argument_count(method) : passed.size());
  for (uint32_t i = 0; i < arguments.size(); i++) {
    arguments[i] = is_whole ? take_passed(vm::argument_layout(method, i), passed) : passed[i];
  }
}

bool BodyBuilder::may_be_contained() const {
  return vm::is_contained(method->world()) || (graph.is_ahead_of_time && vm::can_be_embedded());
}

void BodyBuilder::return_value(const Value& value) {
  if (result_ && !value.parts[0]) fail_invalid_il("a method that the runtime implements has the wrong result");
  Value returned;
  if (return_buffer_) {
    // The buffer is always in a frame.
    emit_with_payload(Opcode::Copy, ValueType::Void, {return_buffer_, coerce(value, *result_).parts[0]}, result_);
  } else if (result_) {
    returned = coerce(value, *result_);
  }
  return_scalars({returned.parts.data(), returned.part_count()});
}

void BodyBuilder::return_scalars(std::span<Instruction* const> results) {
  if (inlined_) {
    inlined_->returns.push_back({block(), graph.arena.copy(results)});
    return;
  }
  add(graph.make(Opcode::Return, ValueType::Void, results));
}

// An intrinsic may have left no call, or more work after one.
Instruction* BodyBuilder::last_call_yielding(const Value& value) const {
  Instruction* call = block()->last;
  while (call && call->is(Opcode::CallResult)) call = call->previous;
  if (!call || !call->is(Opcode::Call) || call->call->kind >= CallKind::Leaf) return nullptr;
  if (!result_) return call->type == ValueType::Void ? call : nullptr;
  const bool is_same_kind = result_->is_struct
                                ? value.layout == result_
                                : !value.layout && call->type == value_type_of(result_->pieces[0].scalar);
  const Instruction* result = return_buffer_ && call->call->results.empty() && call->argument_count() > 0
                                  ? call->operand(call->argument_count() - 1)
                                  : call;
  return is_same_kind && value.parts[0] == result ? call : nullptr;
}

bool BodyBuilder::can_jump(const Instruction* call) const {
  if (!origin.frame->is_last || block()->region || unit.entry_kind == vm::EntryKind::Relay) return false;
  std::vector<ValueType> types;
  for (size_t i = 0; i < call->argument_count(); i++) {
    const bool is_return_buffer = return_buffer_ && i + 1 == call->argument_count();
    if (call->operand(i)->is(Opcode::SlotAddress) && !is_return_buffer) return false;
    types.push_back(call->operand(i)->type);
  }
  return count_stack_words(types) <= count_stack_words(graph.parameter_types);
}

bool BodyBuilder::has_room_for(std::span<const vm::ValueLayout* const> layouts) const {
  std::vector<ValueType> types;
  for (const vm::ValueLayout* layout : layouts) {
    if (!layout->travels_in_registers()) return false;
    for (const vm::Piece& piece : layout->pieces) types.push_back(value_type_of(piece.scalar));
  }
  if (return_buffer_) types.push_back(ValueType::I64);
  return count_stack_words(types) <= count_stack_words(graph.parameter_types);
}

void BodyBuilder::return_from_call(const Value& value, uint8_t frames_left) {
  Instruction* call = last_call_yielding(value);
  if (!call) return return_value(value);
  if (can_jump(call)) graph.edit_site(call).frames_left = frames_left;
  if (!return_buffer_) return return_value(value);
  call->set_operand(call->argument_count() - 1, return_buffer_);
  return_scalars({});
}

void BodyBuilder::initialize_owner() {
  vm::Type* owner = method->owner();
  if (owner->is_before_field_init() || method->source()->kind() != vm::MethodKind::Defined ||
      method->is_class_constructor())
    return;
  if (method->is_static() || method->is_constructor() || owner->is_value_type() || owner->is_interface()) {
    initialize_class(owner);
  }
}

void BodyBuilder::count_call() {
  if (!unit.counts) return;
  emit_with_payload(Opcode::CountCall, ValueType::Void, {}, method);
}

void BodyBuilder::count(std::atomic<uint32_t>* counter) {
  emit_with_immediate(Opcode::Count, ValueType::Void, {}, reinterpret_cast<int64_t>(counter));
}

const vm::Probe* BodyBuilder::find_probe(vm::ProbePlace place) const {
  if (unit.tier == vm::Tier::Probing) {
    // A finally is imported more than once, and its copies share their probes.
    const auto found = new_probes_.find(place);
    if (found != new_probes_.end()) return &found->second;
  }
  const vm::MethodProfile* known = profile();
  return known ? known->find(place) : nullptr;
}

const vm::MethodProfile* BodyBuilder::profile() const {
  const vm::MethodState* state =
      unit.tier != vm::Tier::Baseline ? method->state.load(std::memory_order_acquire) : nullptr;
  return state ? state->profile.load(std::memory_order_acquire) : nullptr;
}

vm::TargetHistogram* BodyBuilder::histogram_at(uint32_t il_offset, uint32_t argument) {
  if (const vm::Probe* probe = find_probe({il_offset, argument})) return probe->histogram;
  if (unit.tier != vm::Tier::Probing) return nullptr;
  return add_probe({{il_offset, argument}, {}, vm::MethodMemory(method).make<vm::TargetHistogram>()}).histogram;
}

std::span<std::atomic<uint32_t>> BodyBuilder::edge_counts_at(uint32_t il_offset, size_t edge_count) {
  // A saved profile may hold anything.
  const vm::Probe* probe = find_probe({il_offset, 0});
  if (probe && probe->edge_counts.size() == edge_count) return probe->edge_counts;
  if (unit.tier != vm::Tier::Probing) return {};
  const auto counts = vm::MethodMemory(method).array<std::atomic<uint32_t>>(edge_count);
  if (!probe) add_probe({{il_offset, 0}, counts});
  return counts;
}

void BodyBuilder::observe(Instruction* object, uint32_t argument, bool is_delegate) {
  // What was just made, or is constant, holds no surprise.
  if (object->type != ValueType::Ref || object->is_constant() || object->is(Opcode::NewObject)) return;
  vm::TargetHistogram* histogram = suit(histogram_at(origin.il_offset, argument), is_delegate);
  if (!histogram) return;
  if (optimizes) {
    if (histogram->entries[0].count.load(std::memory_order_relaxed) != 0)
      graph.observations.push_back({object, origin, histogram});
    return;
  }
  histogram->is_of_argument = argument != 0;
  call_leaf(reinterpret_cast<const void*>(vm::record_object), ValueType::Void,
            {graph.address_constant(histogram), object});
}

void BodyBuilder::publish_profile() {
  if (new_probes_.empty()) return;
  std::vector<vm::Probe> probes;
  if (const vm::MethodProfile* known = profile()) probes.assign(known->probes.begin(), known->probes.end());
  for (const auto& [place, probe] : new_probes_) probes.push_back(probe);
  std::ranges::sort(probes, {}, &vm::Probe::place);
  const vm::MethodMemory memory(method);
  method->state.load()->profile.store(memory.make<vm::MethodProfile>(memory.copy(probes)), std::memory_order_release);
}

Region* BodyBuilder::make_region(vm::ClauseKind kind, Region* parent) {
  return graph.arena.make<Region>(parent, graph.make_block(parent), kind);
}

Instruction* BodyBuilder::begin_landing_pad(const Region* region) {
  move_to(graph.blocks.emplace_back(region->landing_pad));
  return emit(Opcode::Catch, ValueType::Ref, {}, Flag::NotNull);
}

void BodyBuilder::continue_in(Region* region) {
  Block* next = graph.add_block(region);
  jump(next);
  move_to(next);
}

}  // namespace hunch::jit
