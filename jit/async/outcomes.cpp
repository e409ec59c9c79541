#include "jit/async/outcomes.h"

#include "jit/policy/tuning.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

// Of the continuation, and of the result.
std::array<uint32_t, 2> offsets_in_outcome(vm::Method* form) {
  vm::Type* pair = form->signature().return_type;
  pair->ensure_loaded();
  return {pair->find_field("key")->offset(), pair->find_field("value")->offset()};
}

Value join_outcome(ValueBuilder& builder, vm::Method* form, const Outcome& outcome) {
  vm::Type* type = form->signature().return_type;
  if (!type->is_value_type()) return outcome.continuation;
  const auto [continuation_offset, result_offset] = offsets_in_outcome(form);
  const vm::ValueLayout& layout = layout_of(type);
  const vm::ValueLayout& result_layout = layout_of(vm::awaited_result(form));
  Value pair;
  pair.layout = &layout;
  if (pair.is_in_memory()) {
    pair.parts[0] = builder.add_cleared_slot(layout);
    builder.store(Scalar::Ref, pair.parts[0], continuation_offset, outcome.continuation);
    if (!outcome.result.is_void()) builder.store_value(result_layout, pair.parts[0], result_offset, outcome.result);
    return pair;
  }
  const Value result = outcome.result.is_void() ? Value() : builder.coerce(outcome.result, result_layout);
  for (size_t i = 0, next = 0; i < layout.pieces.size(); i++) {
    const auto [offset, scalar] = layout.pieces[i];
    pair.parts[i] = offset == continuation_offset ? outcome.continuation
                    : result.is_void()            ? builder.graph.zero(value_type_of(scalar))
                                                  : result.parts[next++];
  }
  return pair;
}

}  // namespace

Outcome split_outcome(ValueBuilder& builder, vm::Method* form, const Value& returned) {
  if (!returned.layout) return {returned.scalar()};
  const auto [continuation_offset, result_offset] = offsets_in_outcome(form);
  return {builder.field_of(returned, continuation_offset, layout_of(Scalar::Ref)).scalar(),
          builder.field_of(returned, result_offset, layout_of(vm::awaited_result(form)))};
}

Value finished_outcome(ValueBuilder& builder, vm::Method* form, const Value& result) {
  return join_outcome(builder, form, {builder.graph.zero(ValueType::Ref), result});
}

Value suspended_outcome(ValueBuilder& builder, vm::Method* form, Instruction* continuation) {
  return join_outcome(builder, form, {continuation});
}

Block* branch_on_suspension(BodyBuilder& builder, Instruction* continuation, Region* region) {
  Graph& graph = builder.graph;
  Block* from = builder.block();
  Block* ways[2] = {};
  ways[suspended_count] = graph.add_block(region);
  ways[finished_count] = graph.add_block(from->region);
  const std::span<std::atomic<uint32_t>> counts = builder.edge_counts_at(builder.origin.il_offset, await_counts);
  Instruction* branch = graph.make(Opcode::Branch, ValueType::Void, {continuation, graph.zero(ValueType::Ref)});
  branch->condition = Condition::Equal;
  builder.add(branch);

  float shares[2] = {tuning::edge_doubt * tuning::finishing_bias, tuning::edge_doubt};
  for (size_t way = 0; way < 2 && !counts.empty(); way++)
    shares[way] += static_cast<float>(counts[way].load(std::memory_order_relaxed));
  for (size_t way = 0; way < 2; way++) {
    graph.add_edge(from, ways[way], shares[way] / (shares[0] + shares[1]));
    if (counts.empty()) continue;
    if (counts[way].load(std::memory_order_relaxed) == 0) from->successors[way].unseen_count = &counts[way];
    builder.move_to(ways[way]);
    if (builder.unit.tier == vm::Tier::Probing) builder.count(&counts[way]);
  }
  builder.move_to(ways[finished_count]);
  return ways[suspended_count];
}

void forward_task(BodyBuilder& builder, const Value& task) {
  vm::Method* form = builder.method;
  const vm::TaskType type{task.layout != nullptr, vm::awaited_result(form)};
  vm::Method* helper = vm::async_helper(form->world(), "TransparentAwait", type)->stub(form->stub_kind());
  // The method that returned a real task would have gone by the time that its exception was thrown.
  if (form->stub_kind() == vm::StubKind::AwaitedAsTask) builder.origin.il_offset |= vm::forwarding_offset;
  builder.return_value(builder.call_method(helper, {&task, 1}));
}

}  // namespace hunch::jit
