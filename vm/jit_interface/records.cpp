#include "vm/jit_interface/records.h"

#include "base/os_own_file.h"
#include "vm/code/code_services.h"
#include "vm/loader/load_context.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/objects/reflection_objects.h"
#include "vm/objects/string_literals.h"

namespace hunch::vm {

Type* core_type(World& world, CoreType id) { return world.core_type(id); }

Type* find_core_type(World& world, std::string_view namespace_name, std::string_view name) {
  return world.find_core_type(namespace_name, name);
}

Type* find_core_type(World& world, std::string_view full_name) {
  const QualifiedName name = split_type_name(full_name);
  return world.find_core_type(name.namespace_name, name.name);
}

bool is_in_core_library(const Method* method) {
  return method->kind() == MethodKind::Defined && method->module() == method->world().core_library();
}

bool is_core_library(const Module* module) { return module->is_core_library(); }
Type* global_type(Module* module) { return module->global_type(); }
NativeBinding native_of(Method* method) { return method->world().code->provider.find_native(method); }
bool has_code(const Method* method) { return method->entry != method->world().compile_stub; }
bool is_contained(const World& world) { return world.containment != nullptr; }
bool can_be_embedded() { return !os::is_own_file_the_program(); }
int64_t type_object_address(Type* type) { return reinterpret_cast<int64_t>(runtime_type_object(type)); }

void without_managed_code(FunctionRef<void()> function) {
  const ManagedCodeBan ban;
  function();
}

LiteralPlace place_literal(LoadContext& user, std::u16string_view text) {
  const StringLiteral literal = string_literal(user, text);
  return {literal.frozen, static_cast<const void*>(literal.cell)};
}

const StoredFailure* store_failure(Assumptions& assumptions, Method* thrower, const Failure& failure) {
  Method* retried = may_load_later(failure.kind, thrower) ? thrower : nullptr;
  if (retried != nullptr) assumptions.add({Assumption::Kind::TokenIsUnresolved, retried});
  LoadContext& context = thrower->context();
  return context.make<StoredFailure>(failure.kind, context.copy_text(failure.message),
                                     context.copy_text(failure.subject), retried);
}

}  // namespace hunch::vm
