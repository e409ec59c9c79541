// The parts of the C API that are left to System.Reflection: attributes and delegates.

#include "runtime/api/boundary.h"
#include "runtime/api/signatures.h"
#include "runtime/api/values.h"
#include "runtime/reflection/handles.h"
#include "vm/execution/invoke.h"
#include "vm/loader/assembly.h"
#include "vm/loader/world.h"
#include "vm/metadata/metadata.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/objects/reflection_objects.h"
#include "vm/types/casting.h"

namespace hunch::runtime::api {
namespace {

// BindingFlags.DeclaredOnly, Instance, Static, Public and NonPublic.
constexpr int32_t all_declared = 0x3E;

// A row of a module's metadata.
struct Row {
  Module* module;
  Token token;
};

HandleKind kind_of_member(const void* member) {
  const HandleKind kind = kind_of(reinterpret_cast<Handle>(require(member, "member")));
  if (kind < HandleKind::Assembly || kind > HandleKind::Property)
    refuse_argument("`member` is {}, and must be an assembly, a type, a method, a field or a property", name_of(kind));
  return kind;
}

template <typename Public>
auto* resolve_as(Call& call, const void* member) {
  return call.resolve(static_cast<Public*>(const_cast<void*>(member)), "member");
}

Row row_of_member(Call& call, const void* member) {
  const auto row_of = [](auto* record) { return Row{record->module(), record->token()}; };
  switch (kind_of_member(member)) {
    case HandleKind::Assembly:
      return {resolve_as<HunchAssembly>(call, member)->module(), vm::make_token(Table::Assembly, 1)};
    case HandleKind::Type: return row_of(resolve_as<HunchType>(call, member));
    case HandleKind::Method: return row_of(resolve_as<HunchMethod>(call, member));
    case HandleKind::Field: {
      const Field* field = resolve_as<HunchField>(call, member);
      return {field->owner()->module(), field->token()};
    }
    default: {
      const Property* property = resolve_as<HunchProperty>(call, member);
      return {property->owner->module(), property->token};
    }
  }
}

Object* reflect(Method* method) {
  vm::World& world = method->world();
  Type* runtime_type = world.core_type(CoreType::RuntimeType);
  Type* const parameters[] = {runtime_type, world.find_core_type("System", "IRuntimeMethodInfo")};
  Method* finder = runtime_type->find_method("GetMethodBase", parameters);
  Object* owner = vm::runtime_type_object(method->owner());
  return vm::call<Object*>(finder, owner, vm::runtime_method_stub_object(method));
}

Object* reflect(Field* field) {
  Object* owner = vm::runtime_type_object(field->owner());
  Method* finder = owner->type->find_method("GetField", 2);
  return vm::call<Object*>(finder, owner, vm::new_string(field->name()), all_declared);
}

// Indexers share a name, so this goes by the token.
Object* reflect(const Property* property) {
  Object* owner = vm::runtime_type_object(property->owner);
  const size_t token_offset =
      vm::field_offset(property->owner->world().find_core_type("System.Reflection", "RuntimePropertyInfo"), "m_token");
  for (Object* info :
       vm::call<Array*>(owner->type->find_method("GetProperties", 1), owner, all_declared)->span<Object*>()) {
    if (info->at<Token>(token_offset) == property->token) return info;
  }
  refuse(HUNCH_NOT_FOUND, "reflection does not list {}", property->display_name());
}

Object* reflect_member(Call& call, const void* member) {
  switch (kind_of_member(member)) {
    case HandleKind::Assembly: return assembly_object(resolve_as<HunchAssembly>(call, member));
    case HandleKind::Type: return vm::runtime_type_object(resolve_as<HunchType>(call, member));
    case HandleKind::Method: return reflect(resolve_as<HunchMethod>(call, member));
    case HandleKind::Field: return reflect(resolve_as<HunchField>(call, member));
    default: return reflect(resolve_as<HunchProperty>(call, member));
  }
}

}  // namespace

extern "C" {

HunchStatus hunch_has_attribute(const void* member, const char* class_name, bool* out) {
  return enter([&](Call& call) {
    const vm::QualifiedName name = vm::split_type_name(require(class_name, "class_name"));
    const Row row = row_of_member(call, member);
    *require(out, "out") = row.token != 0 && row.module->metadata().find_attribute(row.token, name);
  });
}

HunchStatus hunch_get_attributes(const void* member, HunchType* type, HunchObject** out) {
  return enter([&](Call& call) {
    require(out, "out");
    Type* attribute = call.world.find_core_type("System", "Attribute");
    Type* wanted = type != nullptr ? call.resolve(type) : attribute;
    if (wanted->find_ancestor(attribute) == nullptr) refuse_argument("{} is not an attribute", wanted->display_name());
    const char* target = kind_of_member(member) == HandleKind::Assembly ? "Assembly" : "MemberInfo";
    Type* const parameters[] = {call.world.find_core_type("System.Reflection", target),
                                call.world.core_type(CoreType::Type), call.world.core_type(CoreType::Boolean)};
    Method* getter = attribute->find_method("GetCustomAttributes", parameters);
    Object* filter = vm::runtime_type_object(wanted);
    *out = call.new_handle(vm::call<Object*>(getter, reflect_member(call, member), filter, /*inherit=*/true));
  });
}

HunchStatus hunch_reflect(const void* member, HunchObject** out) {
  return enter([&](Call& call) {
    require(out, "out");
    *out = call.new_handle(reflect_member(call, member));
  });
}

HunchStatus hunch_unreflect_type(HunchObject* type_object, HunchType** out) {
  return enter([&](Call& call) {
    Object* object = call.resolve(type_object, "type_object");
    if (!object->type->is(CoreType::RuntimeType))
      refuse_argument("{} is not the Type of a loaded type", object->type->display_name());
    *require(out, "out") = call.handle_of(type_of(object));
  });
}

HunchStatus hunch_new_delegate(HunchType* type, HunchMethod* method, HunchObject* target, HunchObject** out) {
  return enter([&](Call& call) {
    require(out, "out");
    Type* delegate_type = call.resolve(type);
    Method* callee = call.resolve(method);
    check_storable(delegate_type);
    check_callable(callee);
    if (!delegate_type->is_delegate()) refuse_argument("{} is not a delegate", delegate_type->display_name());
    const Root<> self(resolve_self(call, target, callee->owner(), callee->is_static()));

    Method* create = call.world.core_type(CoreType::Delegate)->find_method("CreateDelegateInternal", 4);
    constexpr int32_t relaxed_signature = 0x40;                                   // DelegateBindingFlags.
    const int32_t flags = relaxed_signature | (callee->is_static() ? 0x4 : 0x8);  // Only open, or only closed.
    Object* type_object = vm::runtime_type_object(delegate_type);
    Object* info = reflect(callee);
    auto* delegate = vm::call<Object*>(create, type_object, info, self.get(), flags);
    if (delegate == nullptr) {
      refuse_argument("{} is {}, which does not suit {}", callee->display_name(), signature_text(callee),
                      delegate_type->display_name());
    }
    *out = call.new_handle(delegate);
  });
}

}  // extern "C"
}  // namespace hunch::runtime::api
