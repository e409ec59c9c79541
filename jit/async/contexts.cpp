#include "jit/async/contexts.h"

#include "jit/policy/tuning.h"
#include "vm/jit_interface/async.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

vm::Field* thread_field(const BodyBuilder& builder, std::string_view name) {
  vm::Type* thread = vm::core_type(builder.method->world(), vm::CoreType::Thread);
  thread->ensure_loaded();
  return thread->find_field(name);
}

Contexts contexts_of(BodyBuilder& builder, Instruction* thread) {
  const auto load = [&](std::string_view name) {
    return builder.load(Scalar::Ref, thread, vm::offsets::object_data + thread_field(builder, name)->offset(),
                        Flag::Field);
  };
  return {thread, load("_executionContext"), load("_synchronizationContext")};
}

}  // namespace

// A launcher or CoreLib's dispatcher lies further up the stack, and has made the Thread object.
Contexts read_contexts(BodyBuilder& builder) {
  Instruction* address = builder.emit_with_payload(Opcode::ThreadStatic, ValueType::I64, {},
                                                   thread_field(builder, "t_currentThread"), Flag::NotNull);
  return contexts_of(builder, builder.load(Scalar::Ref, address, 0, Flag::NotNull));
}

void restore_contexts(BodyBuilder& builder, const Contexts& found) {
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
  const Value arguments[] = {graph.i32(0), found.thread, found.execution, found.synchronization};
  builder.call_method(vm::context_restorer(builder.method->world()), arguments);
  graph.edit_site(restore->last).is_settled = true;
  builder.jump(done);
  builder.move_to(done);
}

}  // namespace hunch::jit
