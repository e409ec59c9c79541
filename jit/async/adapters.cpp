#include "jit/async/adapters.h"

#include "jit/async/continuations.h"
#include "jit/async/outcomes.h"
#include "jit/values/il.h"
#include "vm/jit_interface/premises.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

using vm::StubKind;

Region* make_catch(BodyBuilder& builder, Region* parent) {
  Region* region = builder.make_region(vm::ClauseKind::Catch, parent);
  region->caught_type = vm::core_type(builder.method->world(), vm::CoreType::Exception);
  return region;
}

// CoreLib notes what a suspended chain of methods waits for in a record, which the launcher keeps in its frame.
//
//   state.Push(&record);
//   try { return body(arguments) is suspended ? CreateRuntimeAsyncTask(ref state) : FromResult(its result); }
//   catch (Exception e) { return TaskFromException(e); }
//   finally { state.Pop(); }
void build_launcher(BodyBuilder& builder) {
  vm::World& world = builder.method->world();
  const std::optional<vm::TaskType> task = vm::as_task_type(builder.method->signature().return_type);
  if (!task) fail_invalid_il("an async method returns no task of the class library's");
  vm::Method* body = builder.method->stub(StubKind::Awaited);
  vm::Field* field = vm::await_state_field(world);
  vm::Method* push = field->type()->find_method("Push");

  builder.initialize_owner();
  const Value state = builder.emit_with_payload(Opcode::ThreadStatic, ValueType::I64, {}, field, Flag::NotNull);
  const Value pushed[] = {state, builder.add_cleared_slot(layout_of(push->signature().parameters[0]->element()))};
  builder.call_method(push, pushed);
  const auto pop = [&] { builder.call_method(field->type()->find_method("Pop"), {&state, 1}); };
  const auto return_task = [&](vm::Method* maker, const Value& argument) {
    const Value made = builder.call_method(maker, {&argument, argument.is_void() ? 0U : 1U});
    builder.continue_in(builder.outer_region);
    pop();
    builder.return_value(made);
  };

  Region* pops = builder.make_region(vm::ClauseKind::Finally, builder.outer_region);
  Region* catches = make_catch(builder, pops);
  builder.continue_in(catches);
  const Outcome outcome = split_outcome(builder, body, builder.call_method(body, builder.arguments));
  Block* suspended = branch_on_suspension(builder, outcome.continuation, catches);
  return_task(vm::completed_task_maker(world, *task), outcome.result);
  builder.move_to(suspended);
  return_task(vm::async_helper(world, task->is_value ? "CreateRuntimeAsyncValueTask" : "CreateRuntimeAsyncTask", *task),
              state);
  Instruction* caught = builder.begin_landing_pad(catches);
  return_task(vm::async_helper(world, task->is_value ? "ValueTaskFromException" : "TaskFromException", *task), caught);

  Instruction* exception = builder.begin_landing_pad(pops);
  Instruction* unwind_target = builder.emit(Opcode::UnwindTarget, ValueType::I64);
  pop();
  builder.throw_with(vm::Helper::ResumeUnwinding, {exception, unwind_target});
}

// So the method's finally blocks run before its caller's filters do.
void build_body_as_task(BodyBuilder& builder, vm::Method* launcher) {
  Region* catches = make_catch(builder, builder.outer_region);
  builder.continue_in(catches);
  const Value outcome = builder.call_method(launcher->stub(StubKind::Awaited), builder.arguments);
  builder.continue_in(builder.outer_region);
  builder.return_value(outcome);
  const Value exception = builder.begin_landing_pad(catches);
  vm::Type* dispatch =
      vm::find_core_type(launcher->world(), "System.Runtime.ExceptionServices", "ExceptionDispatchInfo");
  builder.call_method(dispatch->find_method("Throw", 1), {&exception, 1});
  builder.unreachable();
}

// The result needs a place to go, if it comes later.
void build_without_result(BodyBuilder& builder, vm::Method* form) {
  Instruction* callees = split_outcome(builder, form, builder.call_method(form, builder.arguments)).continuation;
  Block* suspended = branch_on_suspension(builder, callees, builder.outer_region);
  builder.return_value(builder.graph.zero(ValueType::Ref));
  builder.move_to(suspended);
  const ContinuationBuilder frame(builder, builder.method, {Scheduling::Anywhere, false, vm::awaited_result(form)});
  Instruction* continuation = builder.new_object(frame.type());
  frame.chain(continuation, callees, std::nullopt);
  builder.return_value(continuation);
}

// The stubs of boxes and delegates pass an await on as they do a call. Of anything else, the task is awaited.
void build_awaited(BodyBuilder& builder, vm::Method* target) {
  const std::span<Value> arguments = builder.arguments;
  vm::Method* behind = target->stub_target();
  const StubKind kind = builder.method->stub_kind();
  if (target->async_role() == vm::AsyncRole::Launcher) return build_body_as_task(builder, target);
  if (target->stub_kind() == StubKind::Unboxing) {
    arguments[0] = builder.address(arguments[0].scalar(), vm::offsets::object_data);
    return builder.return_from_call(builder.call_method(behind->stub(kind), arguments));
  }
  if (target->stub_kind() == StubKind::OpenDelegate && !behind->is_abstract())
    return builder.return_from_call(builder.call_method(behind->stub(kind), arguments.subspan(1)));
  if (target->stub_kind() == StubKind::OpenVirtualDelegate) {
    return builder.return_from_call(
        builder.call_virtual(behind->stub(kind), arguments.subspan(1), builder.histogram_at(0)));
  }
  forward_task(builder, builder.call_method(target, arguments));
}

}  // namespace

bool build_async_adapter(BodyBuilder& builder) {
  vm::Method* method = builder.method;
  const vm::AsyncRole role = method->async_role();
  if (role > vm::AsyncRole::Adapter) return false;
  if (role == vm::AsyncRole::Primitive) fail_invalid_il("a method that is not async awaits");
  vm::note_unrepeatable();
  builder.count_call();
  switch (method->stub_kind()) {
    case StubKind::None: build_launcher(builder); break;
    case StubKind::WithoutResult: build_without_result(builder, method->stub_target()); break;
    case StubKind::Resumed: builder.return_value(builder.graph.zero(ValueType::Ref)); break;  // Of the one above.
    default: build_awaited(builder, method->stub_target());
  }
  return true;
}

}  // namespace hunch::jit
