#include "vm/types/type_definition.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/publish.h"
#include "vm/loader/recursion_guard.h"
#include "vm/types/type.h"
#include "vm/types/type_names.h"

namespace hunch::vm {

const PrimitiveType* find_primitive(ElementType element) {
  for (const PrimitiveType& primitive : primitive_types) {
    if (primitive.element == element) return &primitive;
  }
  return nullptr;
}

QualifiedName core_type_name(CoreType id) {
#define HUNCH_NAME(id, namespace_name, name) {namespace_name, name},
  static constexpr QualifiedName names[] = {HUNCH_CORE_TYPES(HUNCH_NAME)};
#undef HUNCH_NAME
  return names[static_cast<size_t>(id)];
}

Type* find_nested_type(Type* enclosing, QualifiedName name) {
  const Metadata& metadata = enclosing->module()->metadata();
  for (const Token row : metadata.rows(Table::NestedClass)) {
    if (metadata.get(column::nested_class_enclosing, row) != enclosing->token()) continue;
    const Token nested = metadata.get(column::nested_class_nested, row);
    if (metadata.type_name(nested) == name) return enclosing->module()->resolve_type(nested);
  }
  return nullptr;
}

void InterfaceList::add(Type* interface) {
  constexpr size_t max_searched = 64;
  if (index_.empty() && items_.size() > max_searched) index_.insert(items_.begin(), items_.end());
  if (index_.empty() ? std::ranges::count(items_, interface) != 0 : !index_.insert(interface).second) return;
  if (items_.size() >= limits::interfaces)
    fail_type_load(owner_, fmt::format("it has more than {} interfaces", limits::interfaces));
  items_.push_back(interface);
}

std::vector<Type*> listed_interfaces(Type* definition) {
  Module* module = definition->module();
  std::vector<Type*> listed;
  for (const Token row : module->metadata().find_all(column::interface_impl_class, definition->token())) {
    const Token token = module->metadata().get(column::interface_impl_interface, row);
    Type* interface = listed.emplace_back(module->resolve_type(token, definition->generic_context()));
    if (!interface->is_interface()) fail_type_load(definition, "it implements a type that is not an interface");
  }
  return listed;
}

TypeList declared_interfaces(Type* definition) {
  return *lazily(definition->shared()->declared_interfaces, [&] {
    const RecursionGuard guard;
    if (guard.is_too_deep()) fail_too_deep(definition, "it extends itself");
    InterfaceList all(definition, {});
    for (Type* interface : listed_interfaces(definition)) {
      all.add(interface);
      for (Type* extended : interface->interfaces()) all.add(extended);
    }
    return definition->context().make<TypeList>(definition->context().copy(all.items()));
  });
}

uint32_t generic_parameter_attributes(const Type* parameter) {
  return parameter->module()->metadata().get(column::generic_param_flags, parameter->token());
}

void fail_missing_type(QualifiedName name, const Assembly& assembly) {
  const std::string text =
      fmt::format("{}{}{}", name.namespace_name, name.namespace_name.empty() ? "" : ".", name.name);
  fail(FailureKind::TypeLoad,
       fmt::format("Could not load type '{}' from assembly '{}'.", text, assembly.identity().full_name()), text);
}

void fail_type_load(Type* type, std::string_view reason) {
  const std::string name = qualified_definition_name(type);
  fail(FailureKind::TypeLoad,
       fmt::format("Could not load type '{}' from assembly '{}' because {}.", name,
                   type->module()->assembly()->identity().full_name(), reason),
       name);
}

void fail_too_deep(Type* type, std::string_view circle) {
  fail_type_load(type, fmt::format("{}, or its parts are nested more than {} deep", circle, limits::nesting));
}

}  // namespace hunch::vm
