#include "vm/types/type_factory.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/contract/values.h"
#include "vm/failure.h"
#include "vm/limits.h"
#include "vm/loader/library_version.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

constexpr uint32_t max_rank = 32;
constexpr uint32_t array_attributes = type_flags::is_public | type_flags::is_sealed | type_flags::is_serializable;

// The name of the class in the namespace System that a definition extends, or nothing. Going by the name spares
// us loading the assembly that the reference goes through.
std::string_view system_parent_name(const Module& module, Token type_def) {
  const Token parent = module.metadata().get(column::type_def_extends, type_def);
  if (row_of(parent) == 0 || table_of(parent) == Table::TypeSpec) return {};
  if (table_of(parent) == Table::TypeDef && !module.is_core_library()) return {};
  const QualifiedName name = module.metadata().type_name(parent);
  return name.namespace_name == "System" ? name.name : std::string_view();
}

void check_element(Type* element, ElementType shape, uint32_t rank) {
  const bool is_array = shape == ElementType::Vector || shape == ElementType::Array;
  if (element->is_byref()) fail_type_load(element, "nothing can hold or point to a byref");
  if (is_array && element->is_void()) fail_type_load(element, "there are no arrays of void");
  if (is_array && element->is_byref_like()) fail_type_load(element, "an array cannot hold a byref-like type");
  if (is_array && (rank == 0 || rank > max_rank)) fail_type_load(element, "an array has from 1 to 32 dimensions");
}

}  // namespace

LoadContext& owning_context(LoadContext& first, TypeList parts) {
  LoadContext* owner = &first;
  for (const Type* part : parts) owner = &LoadContext::younger(*owner, part->context());
  if (!owner->is_collectible()) return *owner;
  owner->keep_alive(first);
  for (const Type* part : parts) owner->keep_alive(part->context());
  return *owner;
}

void check_generic_arguments(TypeList arguments) {
  for (Type* argument : arguments) {
    if (argument->is_void() || (argument->is_type_desc() && !argument->is_generic_parameter())) {
      fail(FailureKind::TypeLoad,
           fmt::format("The type '{}' may not be used as a type argument.", argument->full_name()));
    }
  }
}

Type* TypeFactory::make(LoadContext& context, Module* module, ElementType element_type) {
  return new (context.allocate(sizeof(Type))) Type(context, module, element_type);
}

Type* TypeFactory::define(Module& module, Token type_def) {
  const Metadata& metadata = module.metadata();
  if (const auto ask = module.world().binder_hooks.need_unfinished_type; ask && !metadata.is_complete(type_def))
    ask(module, type_def);
  if (!metadata.is_complete(type_def)) fail_missing_type(metadata.type_name(type_def), *module.assembly());
  Type* type = make(module.context(), &module, ElementType::Class);
  type->token_ = type_def;
  type->attributes_ = metadata.get(column::type_def_flags, type_def);
  type->shared_ = module.context().make<TypeDefinition>(metadata.type_name(type_def),
                                                        metadata.list(column::type_def_fields, type_def),
                                                        metadata.list(column::type_def_methods, type_def));
  define_parameters(type);
  classify(type);
  set_category_flags(type);
  return type;
}

void TypeFactory::define_parameters(Type* type) {
  const TokenRange rows = type->module_->metadata().find_all(column::generic_param_owner, type->token_);
  if (rows.empty()) return;
  if (rows.size() > UINT16_MAX) fail_type_load(type, "it has more than 65535 generic parameters");
  const std::span<Type*> parameters = type->context_->array<Type*>(rows.size());
  for (const Token row : rows) {
    Type* parameter = type->module_->generic_parameter(row);
    if (parameter->generic_parameter_index() != rows.index_of(row))
      fail_bad_image("generic parameters are out of order");
    constexpr uint32_t variance = generic_parameter_flags::covariant | generic_parameter_flags::contravariant;
    if ((generic_parameter_attributes(parameter) & variance) != 0) type->set(Type::Trait::Variance);
    parameters[rows.index_of(row)] = parameter;
  }
  type->arguments_ = parameters.data();
  type->argument_count_ = rows.size();
  type->set(Type::Trait::Open);
}

void TypeFactory::classify(Type* type) {
  static_assert(Type::type_desc_tag == contract::type_desc_tag);
  const std::string_view parent = system_parent_name(*type->module_, type->token_);
  if (parent == "MulticastDelegate") type->set(Type::Trait::Delegate);
  if (parent == "Enum") type->set(Type::Trait::Enum);
  if (parent == "Enum" || (parent == "ValueType" && !type->is_named("System", "Enum"))) {
    if (type->is_interface()) fail_bad_image("an interface extends a class");
    type->element_type_ = ElementType::ValueType;
    type->set(Type::Trait::ValueType);
    if (type->has_attribute("System.Runtime.CompilerServices", "IsByRefLikeAttribute"))
      type->set(Type::Trait::ByRefLike);
  }
  if (type->module_->is_core_library() && type->namespace_name() == "System") classify_core_type(type);
}

void TypeFactory::classify_core_type(Type* type) {
  if (type->name() == core_type_name(CoreType::String).name) type->set(Type::Trait::String);
  if (type->name() == core_type_name(CoreType::Nullable).name) type->set(Type::Trait::Nullable);
  for (const PrimitiveType& primitive : primitive_types) {
    if (type->name() == core_type_name(primitive.id).name) type->element_type_ = primitive.element;
  }
}

void TypeFactory::set_category_flags(Type* type) {
  using namespace method_table;
  uint32_t flags = 0;
  if (type->is_interface()) flags = category_interface;
  if (type->is_value_type())
    flags = type->element_type_ == ElementType::ValueType ? category_struct : category_primitive;
  if (type->is_enum()) flags = category_enum;
  if (type->is_nullable()) flags = category_nullable;
  if (type->is_array()) flags = has_component_size | (type->is_vector() ? category_vector : category_array);
  if (type->is_string()) flags = has_component_size | sizeof(char16_t);
  if (type->is_byref_like()) flags |= byref_like;
  if (type->argument_count_ != 0) flags |= type->is_generic_definition() ? generic_definition : generic_instantiation;
  if (type->contains_generic_parameters()) flags |= contains_generic_variables;
  if (type->context().is_collectible()) flags |= gc::TypeLayout::lies_in_annex;
  if (type->context().is_collectible() && type->is_type_desc())
    flags |= dialect_of(type->world()).collectible_type_desc_flag;
  if (type->is_delegate()) flags |= gc::TypeLayout::holds_addresses;
  type->flags = flags;
}

void TypeFactory::inherit_from_parts(Type* type, TypeList parts) {
  for (const Type* part : parts) {
    if (part->contains_generic_parameters()) type->set(Type::Trait::Open);
    type->depth_ = std::max<uint16_t>(type->depth_, part->depth_ + 1);
  }
}

void TypeFactory::check_depth(TypeList parts) {
  for (const Type* part : parts) {
    if (part->depth_ < limits::generic_depth) continue;
    fail(FailureKind::TypeLoad,
         fmt::format("A type's arguments or elements are nested more than {} deep.", limits::generic_depth));
  }
}

Type* TypeFactory::define_generic_parameter(Module& module, Token generic_param) {
  const bool is_of_type = table_of(module.metadata().get(column::generic_param_owner, generic_param)) == Table::TypeDef;
  Type* type = make(module.context(), &module, is_of_type ? ElementType::TypeVariable : ElementType::MethodVariable);
  type->token_ = generic_param;
  type->attributes_ = type_flags::is_public;
  type->set(Type::Trait::Open);
  type->set(Type::Trait::TypeDesc);
  set_category_flags(type);
  return type;
}

Type* TypeFactory::instantiate(Type* definition, TypeList arguments) {
  if (arguments.size() != definition->argument_count_) {
    fail_type_load(definition, "it was given the wrong number of generic arguments");
  }
  if (std::ranges::equal(arguments, definition->instantiation())) return definition;
  check_generic_arguments(arguments);
  check_depth(arguments);

  LoadContext& context = owning_context(definition->context(), arguments);
  const auto matches = [&](const Type* type) {
    return type->definition_ == definition && std::ranges::equal(type->instantiation(), arguments);
  };
  return context.constructed_types->intern(hash_construction(definition, 0, arguments), matches, [&] {
    Type* type = make(context, definition->module_, definition->element_type_);
    type->token_ = definition->token_;
    type->attributes_ = definition->attributes_;
    type->traits_ = definition->traits_ & ~(1U << static_cast<int>(Type::Trait::Open));
    type->shared_ = definition->shared_;
    type->definition_ = definition;
    type->arguments_ = context.copy(arguments).data();
    type->argument_count_ = definition->argument_count_;
    inherit_from_parts(type, arguments);
    set_category_flags(type);
    return type;
  });
}

Type* TypeFactory::derive(Type* element, ElementType shape, uint32_t rank) {
  check_element(element, shape, rank);
  check_depth({&element, 1});
  const auto matches = [&](const Type* type) {
    return type->element_ == element && type->element_type_ == shape && type->rank_ == rank;
  };
  const uint64_t hash = hash_construction(element, rank << 8 | static_cast<uint32_t>(shape), {});
  return element->context().constructed_types->intern(hash, matches, [&] {
    Type* type = make(element->context(), element->module_, shape);
    type->element_ = element;
    type->rank_ = static_cast<uint8_t>(rank);
    type->attributes_ = type->is_array() ? array_attributes : type_flags::is_public;
    if (!type->is_array()) type->set(Type::Trait::TypeDesc);
    inherit_from_parts(type, {&element, 1});
    set_category_flags(type);
    return type;
  });
}

// Its identity is its types and whether it is managed. The exact convention belongs to each call site.
Type* TypeFactory::function_pointer(const Signature& signature) {
  Type* result = signature.return_type;
  check_depth({&result, 1});
  check_depth(signature.parameters);
  const auto convention = signature.is_unmanaged() ? CallingConvention::Unmanaged : CallingConvention::Managed;
  const auto matches = [&](const Type* type) {
    const Signature* other = type->function_signature_;
    return other != nullptr && other->return_type == result && other->convention == convention &&
           other->has_this == signature.has_this && std::ranges::equal(other->parameters, signature.parameters);
  };
  LoadContext& context = owning_context(result->context(), signature.parameters);
  const uint64_t hash =
      hash_construction(result, static_cast<uint32_t>(ElementType::FunctionPointer), signature.parameters);
  return context.constructed_types->intern(hash, matches, [&] {
    Type* type = make(context, result->module_, ElementType::FunctionPointer);
    type->function_signature_ =
        context.make<Signature>(result, context.copy(signature.parameters), signature.has_this, convention);
    type->attributes_ = type_flags::is_public;
    type->set(Type::Trait::TypeDesc);
    inherit_from_parts(type, {&result, 1});
    inherit_from_parts(type, signature.parameters);
    set_category_flags(type);
    return type;
  });
}

}  // namespace hunch::vm
