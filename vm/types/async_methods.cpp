#include "vm/types/async_methods.h"

#include "vm/failure.h"
#include "vm/loader/library_version.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/metadata/il_reader.h"
#include "vm/types/literal_names.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

bool names_task(QualifiedName name) {
  return name.namespace_name == "System.Threading.Tasks" &&
         (name.name == "Task" || name.name == "Task`1" || name.name == "ValueTask" || name.name == "ValueTask`1");
}

// 0 if it has no IL of its own.
uint32_t address_of_il(const Method* method) {
  if (method->token() == 0 || method->is_pinvoke() || method->is_runtime_implemented()) return 0;
  return method->module()->metadata().get(column::method_def_address, method->token());
}

// Whether its IL would mean the same with an await in place of each return.
bool can_forward(const Method* method) {
  const uint32_t address = address_of_il(method);
  if (address == 0 || method->is_synchronized()) return false;
  // The IL of a generic intrinsic may be only a placeholder.
  if (method->module()->is_core_library() && !is_declared_to_return_task(method)) return false;
  const Bytes il = parse_il_body(method->module()->metadata().data_at(address)).il;
  for (uint32_t offset = 0; offset < il.size();) {
    const IlInstruction instruction = read_il(il, offset);
    if (instruction.opcode == Il::Tail || instruction.opcode == Il::Jmp) return false;
    offset = instruction.end;
  }
  return true;
}

// An override or a delegate's target may return a subclass.
Type* result_of_task(Type* type) {
  for (; type != nullptr; type = type->parent()) {
    if (const std::optional<TaskType> task = as_task_type(type)) return task->result;
  }
  return nullptr;
}

}  // namespace

std::optional<TaskType> as_task_type(Type* type) {
  if (type->shared() == nullptr || !type->module()->is_core_library() ||
      !names_task({type->namespace_name(), type->name()}))
    return std::nullopt;
  return TaskType{type->is_value_type(), type->instantiation().empty() ? nullptr : type->instantiation()[0]};
}

bool is_declared_to_return_task(const Method* method) {
  if (method->token() == 0) return false;
  ByteReader reader(method->signature_blob());
  read_method_header(reader);
  skip_modifiers(reader);
  auto element = reader.read<ElementType>();
  if (element == ElementType::GenericInstance) element = reader.read<ElementType>();
  if (element != ElementType::Class && element != ElementType::ValueType) return false;
  const Token token = reader.type_token();
  return table_of(token) != Table::TypeSpec && names_task(method->module()->metadata().type_name(token));
}

bool has_runtime_async(const World& world) { return dialect_of(world).has_runtime_async; }

Type* continuation_type(World& world) {
  return world.find_core_type("System.Runtime.CompilerServices", "Continuation");
}

Type* async_helpers(World& world) { return world.find_core_type("System.Runtime.CompilerServices", "AsyncHelpers"); }
Method* context_restorer(World& world) { return named_method(async_helpers(world), "RestoreContexts"); }

Type* awaited_result(Method* form) {
  if (form->stub_kind() == StubKind::Resumed) form = form->stub_target();
  const TypeList parts = form->signature().return_type->instantiation();
  return parts.empty() ? nullptr : parts[1];
}

Method* awaited_target(Method* declaration, Method* target) {
  Method* form = target->stub(declaration->stub_kind());
  Type* wanted = awaited_result(declaration);
  Type* given = awaited_result(form);
  if (wanted == given) return form;
  if (wanted == nullptr) return form->stub(StubKind::WithoutResult);
  if (given != nullptr && wanted->is_reference_type() && given->is_reference_type()) return form;
  fail(FailureKind::InvalidProgram, "'" + target->display_name() + "' returns another task than the one awaited.");
}

AsyncRole role_of_marked_method(const Method* method) {
  if (!has_runtime_async(method->world()) || address_of_il(method) == 0) return AsyncRole::None;
  if (is_declared_to_return_task(method)) return AsyncRole::Launcher;
  return method->module()->is_core_library() ? AsyncRole::Primitive : AsyncRole::None;
}

AsyncRole role_of_awaited_form(Method* target, StubKind kind) {
  using enum AsyncRole;
  if (kind == StubKind::WithoutResult) return Adapter;
  if (kind == StubKind::Resumed) return target->async_role() == Adapter ? Adapter : Resumer;
  if (target->async_role() == Primitive) return PrimitiveBody;
  if (target->async_role() == Launcher) return kind == StubKind::Awaited ? Body : Adapter;
  return can_forward(target) ? Forwarder : Adapter;
}

const Signature* make_awaited_signature(Method* target, StubKind kind) {
  World& world = target->world();
  LoadContext& context = target->context();
  Type* continuation = continuation_type(world);
  if (kind == StubKind::Resumed) {
    const std::array parameters{continuation, world.core_type(CoreType::Byte)->byref_type()};
    return context.make<Signature>(continuation, context.copy(parameters));
  }
  Signature signature = target->signature();
  Type* result = target->async_role() == AsyncRole::Primitive ? signature.return_type
                 : kind == StubKind::WithoutResult            ? nullptr
                                                              : result_of_task(signature.return_type);
  signature.return_type = continuation;
  if (result != nullptr && !result->is_void()) {
    Type* pair = world.find_core_type("System.Collections.Generic", "KeyValuePair`2");
    signature.return_type = pair->instantiate(std::array{continuation, result});
  }
  return context.make<Signature>(signature);
}

}  // namespace hunch::vm
