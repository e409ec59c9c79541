#include "vm/types/type.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/publish.h"
#include "vm/loader/recursion_guard.h"
#include "vm/loader/world.h"
#include "vm/types/field.h"
#include "vm/types/lookup_table.h"
#include "vm/types/slot_map.h"
#include "vm/types/type_definition.h"
#include "vm/types/type_factory.h"

namespace hunch::vm {

static_assert(offsetof(Type, references) == offsetof(gc::TypeLayout, references));

namespace {

std::vector<Type*> substitute_all(TypeList types, const GenericContext& generics) {
  std::vector<Type*> results;
  results.reserve(types.size());
  for (Type* type : types) results.push_back(type->substitute(generics));
  return results;
}

}  // namespace

Type::Type(LoadContext& context, Module* module, ElementType element_type)
    : lookup_table(empty_lookup_table()), element_type_(element_type), context_(&context), module_(module) {}

World& Type::world() const { return context_->world(); }

std::string_view Type::name() const {
  if (is_generic_parameter()) return module_->metadata().get(column::generic_param_name, token_);
  return shared_ != nullptr ? shared_->name.name : "";
}

std::string_view Type::namespace_name() const { return shared_ != nullptr ? shared_->name.namespace_name : ""; }

Type* Type::enclosing_type() {
  if (shared_ == nullptr || (attributes_ & type_flags::visibility_mask) < type_flags::nested_public) return nullptr;
  const Token enclosing = module_->metadata().enclosing_type(token_);
  // A type follows the one that encloses it (ECMA-335 II.22), which rules out cycles. Some tools ignore that order.
  uint32_t steps_left = limits::nesting;
  for (Token outer = enclosing; outer >= token_; outer = module_->metadata().enclosing_type(outer)) {
    if (steps_left-- == 0) fail_bad_image("a type is nested in itself");
  }
  return enclosing == 0 ? nullptr : module_->resolve_type(enclosing);
}

bool Type::is(CoreType core_type) const { return this == world().core_type(core_type); }

bool Type::is_named(std::string_view namespace_name, std::string_view name) const {
  return shared_ != nullptr && shared_->name == QualifiedName{namespace_name, name};
}

bool Type::has_attribute(std::string_view namespace_name, std::string_view name) const {
  return token_ != 0 && module_->metadata().find_attribute(token_, {namespace_name, name}).has_value();
}

uint32_t Type::generic_parameter_index() const { return module_->metadata().get(column::generic_param_number, token_); }

// The field may be of another enum, which Reflection.Emit allows.
Type* Type::enum_underlying_type() {
  const auto field_type_of = [](Type* type) -> Type* {
    if (type->is_loaded()) return type->instance_fields_[0]->type();
    for (const Token field : type->shared_->fields) {
      if ((type->module_->metadata().get(column::field_flags, field) & member_flags::is_static) == 0)
        return type->field_for(field)->type();
    }
    return nullptr;
  };
  Type* type = this;
  for (uint32_t depth = 0; type != nullptr && type->is_enum() && depth < limits::nesting; ++depth)
    type = field_type_of(type);
  if (type != nullptr && type->is_primitive()) return type;
  fail_type_load(this, "it is an enum with no field of a primitive type");
}

Type* Type::vector_type() {
  return lazily(vector_type_, [&] { return TypeFactory::derive(this, ElementType::Vector, 1); });
}

Type* Type::byref_type() {
  return lazily(byref_type_, [&] { return TypeFactory::derive(this, ElementType::ByRef, 0); });
}

Type* Type::array_type(uint32_t rank) { return TypeFactory::derive(this, ElementType::Array, rank); }
Type* Type::pointer_type() { return TypeFactory::derive(this, ElementType::Pointer, 0); }
Type* Type::function_pointer(const Signature& signature) { return TypeFactory::function_pointer(signature); }
Type* Type::instantiate(TypeList arguments) { return TypeFactory::instantiate(definition_, arguments); }

Type* Type::substitute(const GenericContext& generics) {
  if (!contains_generic_parameters()) return this;
  if (is_generic_parameter()) {
    const TypeList arguments =
        element_type_ == ElementType::TypeVariable ? generics.class_arguments : generics.method_arguments;
    return generic_parameter_index() < arguments.size() ? arguments[generic_parameter_index()] : this;
  }
  const RecursionGuard guard;
  if (guard.is_too_deep()) fail_too_deep(this, "its arguments grow without end");
  if (element_ != nullptr) return TypeFactory::derive(element_->substitute(generics), element_type_, rank_);
  if (!is_function_pointer()) return instantiate(substitute_all(instantiation(), generics));

  Signature signature = function_signature();
  const std::vector<Type*> parameters = substitute_all(signature.parameters, generics);
  signature.parameters = parameters;
  signature.return_type = signature.return_type->substitute(generics);
  return function_pointer(signature);
}

Type* Type::parent() {
  if (Type* known = loaded_parent.load(std::memory_order_acquire)) return known;
  if (is_loaded()) return loaded_parent.load(std::memory_order_relaxed);
  Type* found = find_parent();
  if (found != nullptr) loaded_parent.store(found, std::memory_order_release);
  return found;
}

// It checks the whole chain, so that no loop over parents can go on for ever.
Type* Type::find_parent() {
  if (is_array()) return world().core_type(CoreType::Array);
  if (shared_ == nullptr || is_interface()) return nullptr;
  const Token extends = module_->metadata().get(column::type_def_extends, token_);
  if (row_of(extends) == 0) {
    if (row_of(token_) != 1 && !is(CoreType::Object)) fail_type_load(this, "it has no base class");
    return nullptr;
  }

  const RecursionGuard guard;
  if (guard.is_too_deep()) fail_too_deep(this, "it derives from itself");
  Type* found = module_->resolve_type(extends, generic_context());
  if (found->element_type_ != ElementType::Class || found->is_interface()) {
    fail_type_load(this, "its base type is not a class");
  }
  if (found->is_sealed()) fail_type_load(this, "the parent type is sealed");
  // Its category came from the base class's name alone.
  if ((is_value_type() || is_delegate()) && !found->module_->is_core_library())
    fail_type_load(this, "its base class is named like one of the core library, but is not");
  uint32_t count = 0;
  for (Type* level = found; level != nullptr; level = level->parent()) ++count;
  if (count > limits::base_classes)
    fail_type_load(this, fmt::format("it has more than {} base classes", limits::base_classes));
  return found;
}

Type* Type::find_ancestor(Type* definition) {
  Type* level = this;
  while (level != nullptr && level->definition_ != definition) level = level->parent();
  return level;
}

TypeList Type::interfaces() {
  return *lazily(interfaces_, [&] { return context_->make<TypeList>(find_interfaces()); });
}

TypeList Type::find_interfaces() {
  const TypeList inherited = parent() != nullptr ? parent()->interfaces() : TypeList();
  InterfaceList all(this, inherited);
  if (shared_ != nullptr) {
    for (Type* declared : declared_interfaces(definition_)) all.add(declared->substitute(generic_context()));
  } else if (is_vector() && !element_->is_pointer() && !element_->is_function_pointer()) {
    for (const CoreType id : {CoreType::IList, CoreType::IReadOnlyList}) {
      Type* list = world().core_type(id)->instantiate(element_);
      all.add(list);
      for (Type* extended : list->interfaces()) all.add(extended);
    }
  }
  return all.items().size() == inherited.size() ? inherited : context_->copy(all.items());
}

uint32_t Type::vtable_size() {
  if (is_array()) return parent()->vtable_size();
  return shared_ != nullptr ? slot_map(definition_).slot_count : 0;
}

}  // namespace hunch::vm
