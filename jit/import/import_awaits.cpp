// Finds the awaits of a method that has a vm::AsyncRole, and imports the ways out of it that are not suspensions.
#include "jit/async/outcomes.h"
#include "jit/import/importer.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

using vm::AsyncRole;
using vm::StubKind;

// How CoreLib asks whether it is being awaited, and what its primitives are written with.
bool Importer::import_async_intrinsic(vm::Method* method) {
  if (method->name() == "IsRuntimeAsync" && vm::is_in_core_library(method)) {
    push(graph_.i32(1));
    return true;
  }
  if (source_->async_role() != AsyncRole::Primitive || method->owner() != source_->owner()) return false;
  if (method->name() == "TailAwait") {
    forwards_next_await_ = role_ == AsyncRole::PrimitiveBody;
    return true;
  }
  if (method->name() != "AsyncSuspend") return false;
  builder_.return_value(suspended_outcome(builder_, method_, pop_as(ValueType::Ref)));
  has_left_block_ = true;
  return true;
}

std::optional<Importer::Await> Importer::find_await(vm::Method* method) {
  if (method->async_role() == AsyncRole::Primitive && role_ != AsyncRole::Forwarder) {
    return Await{method->stub(StubKind::Awaited), Scheduling::Anywhere, std::exchange(forwards_next_await_, false),
                 il_.offset, il_.end};
  }
  const std::optional<vm::TaskType> task = vm::as_task_type(method->signature().return_type);
  if (!task) return std::nullopt;
  // .NET gets a real task from the others. Hunch does too, unless there is a target to guess.
  const bool needs_no_task = vm::is_declared_to_return_task(method) && !is_delegate_invoke(method);
  const bool is_dispatched = il_.opcode == Il::Callvirt && method->is_virtual() && !method->is_final();
  if (!needs_no_task && !is_dispatched) return std::nullopt;

  std::optional<Await> await = role_ == AsyncRole::Forwarder ? match_return(*task) : match_await(*task);
  const bool is_as_task =
      !needs_no_task || (role_ == AsyncRole::Forwarder && method_->stub_kind() != StubKind::Awaited);
  if (await) await->form = method->stub(is_as_task ? StubKind::AwaitedAsTask : StubKind::Awaited);
  return await;
}

// Null unless the instruction calls a method of CoreLib by that name. What fails to load will do so in its turn.
vm::Method* Importer::peek_callee(const std::optional<IlInstruction>& instruction, std::string_view name) try {
  if (!instruction ||
      (instruction->opcode != Il::Call && instruction->opcode != Il::Callvirt && instruction->opcode != Il::Newobj))
    return nullptr;
  vm::Method* callee = resolver_.resolve_method(instruction->token());
  return callee->name() == name && vm::is_in_core_library(callee) && callee->parameter_count() == 1 ? callee : nullptr;
} catch (const vm::Failure&) {
  return nullptr;
}

// The task on the stack goes straight to Await, or by way of ConfigureAwait with a constant. For a ValueTask that takes
// a local, which nothing else may read.
std::optional<Importer::Await> Importer::match_await(vm::TaskType task) {
  std::optional<IlInstruction> next = peek();
  const auto advance = [&] { next = peek_at(next->end); };
  const auto is_next = [&](Il opcode) { return next && next->opcode == opcode; };
  if (vm::Method* await = peek_callee(next, "Await")) {
    if (await->async_role() != AsyncRole::Primitive || vm::as_task_type(await->signature().parameters[0]) != task)
      return std::nullopt;
    return Await{nullptr, Scheduling::Captured, false, next->offset, next->end};
  }

  const int64_t local = task.is_value && is_next(Il::Stloc) ? next->operand : -1;
  if (task.is_value) {
    if (local < 0 || local >= std::ssize(body_.locals)) return std::nullopt;
    advance();
    if (!is_next(Il::Ldloca) || next->operand != local) return std::nullopt;
    advance();
  }
  if (!is_next(Il::LdcI4)) return std::nullopt;
  const Scheduling scheduling = next->operand != 0 ? Scheduling::Captured : Scheduling::ThreadPool;
  advance();
  vm::Method* configure = peek_callee(next, "ConfigureAwait");
  if (!configure || vm::as_task_type(configure->owner()) != task ||
      !configure->signature().parameters[0]->is(vm::CoreType::Boolean))
    return std::nullopt;
  advance();
  vm::Method* await = peek_callee(next, "Await");
  if (!await || await->async_role() != AsyncRole::Primitive) return std::nullopt;
  if (task.is_value && live_at(next->end).contains(argument_count_ + local)) return std::nullopt;
  return Await{nullptr, scheduling, false, next->offset, next->end};
}

// The task on the stack is returned, as it is or inside a ValueTask.
std::optional<Importer::Await> Importer::match_return(vm::TaskType task) {
  uint32_t offset = next_offset_;
  if (vm::Method* wrap = peek_callee(peek(), ".ctor"); wrap && !task.is_value) {
    if (vm::as_task_type(wrap->signature().parameters[0]) != task) return std::nullopt;
    task.is_value = true;
    if (vm::as_task_type(wrap->owner()) != task) return std::nullopt;
    offset = peek()->end;
  }
  if (offset >= body_.il.size() || read_il(body_.il, offset).opcode != Il::Ret || summary_.clauses.at(il_.offset) ||
      vm::as_task_type(source_->signature().return_type) != task)
    return std::nullopt;
  return Await{nullptr, Scheduling::Anywhere, true, offset, offset + 1};
}

void Importer::import_await(vm::Method* method, const Await& await) {
  using Part = ClauseRange::Part;
  if (summary_.clauses.at(il_.offset, Part::Handler) || summary_.clauses.at(il_.offset, Part::Filter))
    fail_invalid_il("an await is inside a handler");
  prefixes_.awaited = await.form;
  import_call_of(method);
  const Value returned = pop();
  if (await.is_forwarded) {
    Instruction* call = builder_.block()->last;
    while (call && call->is(Opcode::CallResult)) call = call->previous;
    if (call && call->is(Opcode::Call) && call->origin.il_offset == il_.offset)
      call->origin.il_offset |= vm::forwarding_offset;
    builder_.return_value(returned);
    has_left_block_ = true;
    return;
  }

  builder_.origin.il_offset = await.offset;
  next_offset_ = await.end;
  const Outcome outcome = split_outcome(builder_, await.form, returned);
  Block* suspended = branch_on_suspension(builder_, outcome.continuation, builder_.outer_region);
  Block* finished = builder_.block();
  import_suspension(await, suspended, outcome.continuation);
  builder_.move_to(finished);
  push_result(outcome.result);
  if (resumer_entry_) jump_to(await.end);
}

void Importer::import_async_return() {
  const bool has_result = role_ == AsyncRole::Forwarder || vm::awaited_result(method_);
  const Value value = has_result ? pop() : Value();
  if (!stack_.empty()) fail_invalid_il("ret finds more than its result on the stack");
  has_left_block_ = true;
  if (role_ == AsyncRole::Forwarder)
    return forward_task(builder_, builder_.coerce(value, layout_of(source_->signature().return_type)));
  if (role_ == AsyncRole::Body) {
    builder_.continue_in(builder_.outer_region);
    if (monitor_) call_monitor("Exit");
    restore_changed_contexts(builder_, saved_contexts());
  }
  if (role_ != AsyncRole::Resumer) return builder_.return_value(finished_outcome(builder_, method_, value));
  if (has_result) {
    builder_.store_value(layout_of(vm::awaited_result(method_)),
                         builder_.load(Scalar::Byref, hidden_variable(result_variable)), 0, value);
  }
  builder_.return_value(graph_.zero(ValueType::Ref));
}

// The body lies inside a handler that restores them. Once it has been resumed, CoreLib's dispatcher does that.
void Importer::save_contexts() {
  if (builder_.unit.entry_kind == vm::EntryKind::Method) {
    const Contexts contexts = read_contexts(builder_);
    builder_.store(Scalar::Ref, hidden_variable(thread_variable), 0, contexts.thread);
    builder_.store(Scalar::Ref, hidden_variable(execution_variable), 0, contexts.execution);
    builder_.store(Scalar::Ref, hidden_variable(synchronization_variable), 0, contexts.synchronization);
  }
  base_region_ = builder_.make_region(vm::ClauseKind::Finally, base_region_);
  builder_.continue_in(base_region_);
}

Contexts Importer::saved_contexts() {
  const auto load = [&](size_t variable) { return builder_.load(Scalar::Ref, hidden_variable(variable)); };
  return {load(thread_variable), load(execution_variable), load(synchronization_variable)};
}

void Importer::import_contexts_pad() {
  Instruction* exception = builder_.begin_landing_pad(base_region_);
  Instruction* unwind_target = builder_.emit(Opcode::UnwindTarget, ValueType::I64);
  restore_contexts(builder_, saved_contexts());
  builder_.throw_with(vm::Helper::ResumeUnwinding, {exception, unwind_target});
  base_region_ = base_region_->parent;
}

}  // namespace hunch::jit
