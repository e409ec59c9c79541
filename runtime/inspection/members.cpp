#include "runtime/inspection/members.h"

#include <algorithm>

#include "vm/loader/assembly.h"
#include "vm/loader/class_library.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime::inspection {
namespace {

namespace column = vm::column;

constexpr uint32_t is_setter = 1;
constexpr uint32_t is_getter = 2;

vm::Method* accessor_of(const Member& member) { return member.getter != nullptr ? member.getter : member.setter; }

void add_properties(vm::Type* type, std::vector<Member>& members) {
  const vm::Metadata& metadata = type->module()->metadata();
  const vm::Token map = metadata.find(column::property_map_parent, type->token());
  if (map == 0) return;
  for (const vm::Token token : metadata.list(column::property_map_properties, map)) {
    Member property{metadata.get(column::property_name, token), type, token};
    for (const vm::Token row : metadata.find_all(column::method_semantics_association, token)) {
      const uint32_t kind = metadata.get(column::method_semantics_kind, row);
      vm::Method* method = type->method_for(metadata.get(column::method_semantics_method, row));
      if (kind == is_getter) property.getter = method;
      if (kind == is_setter) property.setter = method;
    }
    if (accessor_of(property) != nullptr) members.push_back(property);
  }
}

// The program's own come before the class library's, and CoreLib is the first of those.
std::vector<vm::Module*> modules_near(vm::World& world, vm::Type* user) {
  std::vector<vm::Module*> modules;
  if (user != nullptr) {
    modules.push_back(user->module());
    for (vm::Assembly* assembly : user->module()->context().assemblies()) modules.push_back(assembly->module());
  }
  for (vm::Assembly* assembly : world.loaded_assemblies()) modules.push_back(assembly->module());
  std::ranges::stable_partition(modules, [](const vm::Module* module) { return !vm::is_of_class_library(*module); });
  return modules;
}

vm::Type* search(vm::Module& module, std::string_view name) {
  const vm::Metadata& metadata = module.metadata();
  for (const vm::Token token : metadata.rows(vm::Table::TypeDef)) {
    if (!metadata.equals(column::type_def_name, token, name)) continue;
    const uint32_t visibility = metadata.get(column::type_def_flags, token) & vm::type_flags::visibility_mask;
    if (visibility == vm::type_flags::is_public || (visibility == 0 && !vm::is_of_class_library(module)))
      return module.resolve_type(token);
  }
  return nullptr;
}

vm::Type* find_in_scope(vm::Type* user, std::string_view name) {
  vm::Type* outermost = user;
  for (vm::Type* outer = user->definition(); outer != nullptr; outer = outer->enclosing_type()) {
    if (outer->name() == name) return outer;
    if (vm::Type* nested = vm::find_nested_type(outer, {{}, name})) return nested;
    outermost = outer;
  }
  return user->module()->find_type({outermost->namespace_name(), name});
}

}  // namespace

bool Member::is_static() const { return field != nullptr ? field->is_static() : accessor_of(*this)->is_static(); }

bool Member::is_public() const {
  using namespace vm::member_flags;
  return ((field != nullptr ? field->attributes() : accessor_of(*this)->attributes()) & access_mask) ==
         vm::member_flags::is_public;
}

bool Member::is_indexer() const {
  return field == nullptr && accessor_of(*this)->parameter_count() > (getter != nullptr ? 0U : 1U);
}

std::vector<vm::Type*> lineage_of(vm::Type* type, bool with_interfaces) {
  std::vector<vm::Type*> types;
  if (type->is_type_desc()) return types;
  for (vm::Type* ancestor = type; ancestor != nullptr; ancestor = ancestor->parent()) {
    if (!ancestor->is_array()) types.push_back(ancestor);
  }
  if (with_interfaces) types.insert(types.end(), type->interfaces().begin(), type->interfaces().end());
  return types;
}

std::vector<Member> members_of(vm::Type* type) {
  std::vector<Member> members;
  if (type->token() == 0) return members;
  for (vm::Field& field : type->fields()) {
    std::string_view name = field.name();
    // A parameter of a primary constructor, which a method has captured.
    if (name.starts_with('<') && name.ends_with(">P")) name = name.substr(1, name.size() - 3);
    if (!name.starts_with('<')) members.push_back({name, type, field.token(), &field});
  }
  add_properties(type, members);
  return members;
}

std::optional<Member> find_member(vm::Type* type, std::string_view name) {
  for (vm::Type* owner : lineage_of(type, true)) {
    for (const Member& member : members_of(owner)) {
      if (member.name == name && !member.is_indexer()) return member;
    }
  }
  return std::nullopt;
}

Place place_of(Workspace& workspace, const std::optional<Value>& owner, const Member& member) {
  if (member.field != nullptr) return workspace.field(owner, member.field);
  if (member.is_static()) return {member.getter, member.setter, {}};
  if (!owner) refuse("'{}' belongs to an object, and there is none here", member.name);
  return {member.getter, member.setter, {*owner}};
}

std::vector<vm::Method*> methods_named(vm::Type* type, std::string_view name) {
  std::vector<vm::Method*> methods;
  for (vm::Type* owner : lineage_of(type, true)) {
    for (uint32_t index = 0; index < owner->method_count(); index++) {
      if (owner->method_at(index)->name() == name) methods.push_back(owner->method_at(index));
    }
  }
  return methods;
}

vm::Type* find_type(vm::World& world, vm::Type* user, std::string_view space, std::string_view name) {
  if (vm::Type* type = space.empty() && user != nullptr ? find_in_scope(user, name) : nullptr) return type;
  for (vm::Module* module : modules_near(world, user)) {
    if (vm::Type* type = space.empty() ? search(*module, name) : module->find_type({space, name})) return type;
  }
  return nullptr;
}

std::vector<vm::Method*> extensions_named(vm::World& world, vm::Type* user, std::string_view name) {
  std::vector<vm::Module*> modules;
  if (user != nullptr) modules.push_back(user->module());
  if (vm::Assembly* linq = world.default_context().find_known({"System.Linq"})) modules.push_back(linq->module());
  std::vector<vm::Method*> methods;
  for (vm::Module* module : modules) {
    const vm::Metadata& metadata = module->metadata();
    for (const vm::Token token : metadata.rows(vm::Table::MethodDef)) {
      if (metadata.equals(column::method_def_name, token, name) &&
          metadata.find_attribute(token, {"System.Runtime.CompilerServices", "ExtensionAttribute"}))
        methods.push_back(module->resolve_method(token));
    }
  }
  return methods;
}

std::optional<vm::ByteReader> diagnostic_attribute(const vm::Type* owner, vm::Token row, std::string_view name) {
  if (row == 0) return std::nullopt;
  const std::optional<vm::Bytes> bytes = owner->module()->metadata().find_attribute(row, {"System.Diagnostics", name});
  if (!bytes) return std::nullopt;
  vm::ByteReader arguments(*bytes);
  arguments.take(2);  // The prolog.
  return arguments;
}

}  // namespace hunch::runtime::inspection
