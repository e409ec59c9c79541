#include "jit/async/contexts.h"

#include <algorithm>
#include <unordered_set>

#include "jit/policy/tuning.h"
#include "vm/jit_interface/async.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

vm::Field* thread_field(vm::World& world, std::string_view name) {
  vm::Type* thread = vm::core_type(world, vm::CoreType::Thread);
  thread->ensure_loaded();
  return thread->find_field(name);
}

std::array<int64_t, 2> context_offsets(vm::World& world) {
  return {vm::offsets::object_data + thread_field(world, "_executionContext")->offset(),
          vm::offsets::object_data + thread_field(world, "_synchronizationContext")->offset()};
}

Contexts contexts_of(BodyBuilder& builder, Instruction* thread) {
  const auto [execution, synchronization] = context_offsets(builder.method->world());
  return {thread, builder.load(Scalar::Ref, thread, execution, Flag::Field),
          builder.load(Scalar::Ref, thread, synchronization, Flag::Field)};
}

// Only CoreLib can name the fields, so that is by a store of its own, or by running other code.
bool may_change_contexts(const Instruction* instruction, std::span<const int64_t> offsets) {
  using enum Opcode;
  switch (instruction->opcode) {
    case Store:
      return instruction->scalar == Scalar::Ref && std::ranges::count(offsets, instruction->immediate) != 0 &&
             !instruction->operand(0)->is(SlotAddress) &&
             vm::is_in_core_library(instruction->origin.frame->method->source());
    case Call:
      // One of CoreLib's throw helpers has no object of the program's to call.
      if (instruction->has(Flag::NeverReturns) && vm::is_in_core_library(instruction->call->method))
        return std::ranges::any_of(instruction->operands(), is_traced, &Instruction::type);
      return instruction->call->kind != CallKind::Leaf;
    case CallRuntime: return !instruction->has(Flag::NeverReturns);
    case TryCast:
    case CheckCast: return instruction->class_type->is_interface();  // It may ask an IDynamicInterfaceCastable.
    case InitializeClass: return true;
    default: return false;
  }
}

}  // namespace

// A launcher or CoreLib's dispatcher lies further up the stack, and has made the Thread object.
Contexts read_contexts(BodyBuilder& builder) {
  builder.graph.saves_contexts = true;
  Instruction* address =
      builder.emit_with_payload(Opcode::ThreadStatic, ValueType::I64, {},
                                thread_field(builder.method->world(), "t_currentThread"), Flag::NotNull);
  return contexts_of(builder, builder.load(Scalar::Ref, address, 0, Flag::NotNull));
}

void restore_contexts(BodyBuilder& builder, const Contexts& found) {
  const Value arguments[] = {builder.graph.i32(0), found.thread, found.execution, found.synchronization};
  builder.call_method(vm::context_restorer(builder.method->world()), arguments);
  builder.graph.edit_site(builder.block()->last).is_settled = true;
}

void restore_changed_contexts(BodyBuilder& builder, const Contexts& found) {
  Graph& graph = builder.graph;
  const Contexts now = contexts_of(builder, found.thread);
  Region* region = builder.block()->region;
  Block* second_test = graph.add_block(region);
  Block* restore = graph.add_block(region);
  Block* done = graph.add_block(region);
  builder.branch(Condition::Equal, now.execution, found.execution, second_test, restore, tuning::most_certain);
  builder.move_to(second_test);
  builder.branch(Condition::Equal, now.synchronization, found.synchronization, done, restore, tuning::most_certain);
  builder.move_to(restore);
  restore_contexts(builder, found);
  builder.jump(done);
  builder.move_to(done);
}

bool drop_context_saves(Graph& graph, bool starts_midway) {
  if (!graph.saves_contexts) return false;
  const InlineFrame* root = graph.entry()->last->origin.frame;
  while (root->caller) root = root->caller;
  const vm::Method* restorer = vm::context_restorer(root->method->world());
  const std::array<int64_t, 2> offsets = context_offsets(root->method->world());

  std::unordered_set<const InlineFrame*> changers;
  if (starts_midway) changers.insert(root);
  std::vector<Instruction*> restorations;
  for (const Block* block : graph.blocks) {
    for (Instruction* instruction : *block) {
      if (instruction->is(Opcode::Call) && instruction->call->method == restorer) {
        restorations.push_back(instruction);
      } else if (may_change_contexts(instruction, offsets)) {
        for (const InlineFrame* frame = instruction->origin.frame; frame; frame = frame->caller) changers.insert(frame);
      }
    }
  }

  std::erase_if(restorations, [&](const Instruction* call) { return changers.contains(call->origin.frame); });
  std::unordered_set<const Block*> emptied;
  for (Instruction* call : restorations) {
    emptied.insert(call->block);
    remove(call);
  }
  for (const Block* block : graph.blocks) {
    if (emptied.contains(block->landing_pad())) block->region->kind = vm::ClauseKind::UnsavedContexts;
  }
  return !restorations.empty();
}

}  // namespace hunch::jit
