// What reflection is known to look for: the members that annotations ask for, and what custom attributes name.

#include <fmt/core.h>
#include <strings.h>

#include <utility>

#include "pack/trim/attributes.h"
#include "pack/trim/scanner.h"
#include "pack/trim/type_names.h"
#include "vm/loader/module.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::pack {
namespace {

using namespace vm;
using ArgumentKind = AttributeArgument::Kind;

constexpr std::string_view compiler_services = "System.Runtime.CompilerServices";

// Those that only compilers, analysers and debuggers read. A member may lose them if reflection cannot come by it.
bool is_for_tools(QualifiedName attribute) {
  constexpr std::string_view prefixes[] = {
      "Nullable", "Debugger",  "EditorBrowsable", "Obsolete",   "CLSCompliant",  "IsReadOnly",        "Extension",
      "Caller",   "ScopedRef", "Tuple",           "ComVisible", "LibraryImport", "TypeForwardedFrom", "GeneratedCode",
  };
  if (attribute.namespace_name == code_analysis || attribute.namespace_name == "System.Runtime.Versioning") return true;
  return attribute.namespace_name.starts_with("System") &&
         std::ranges::any_of(prefixes, [&](std::string_view prefix) { return attribute.name.starts_with(prefix); });
}

// Reflection may be told to ignore case. An empty `wanted` is any name.
bool has_name(std::string_view name, std::string_view wanted) {
  return wanted.empty() || (name.size() == wanted.size() && strncasecmp(name.data(), wanted.data(), name.size()) == 0);
}

// The member's name in a documentation ID, such as "Add``1(System.Int32)" or "#ctor".
std::string name_in_signature(std::string_view signature) {
  std::string name(signature.substr(0, signature.find_first_of("(`~")));
  std::ranges::replace(name, '#', '.');
  return name;
}

}  // namespace

void Scanner::warn_in(Method* user, WarningNumbers numbers, std::string_view problem) {
  if (user == nullptr || is_of_framework(user->module())) return;
  open_reflection();
  if (!annotations_.silences(user, numbers)) warn(problem);
}

void Scanner::expose(Method* method) {
  if (method->kind() != MethodKind::Defined) return;
  marks_.add(definition_of(method), Use::Exposed);
  reach(method);
  call_virtually(method);
  initialize(method->owner());  // Reflection does not wait for a static field to be used.
  if (!is_of_framework(method->module()) && method->name().starts_with("get_"))
    data_members_.push_back(definition_of(method));
  if (method->is_constructor() && !method->owner()->is_abstract()) construct(method->owner());
}

void Scanner::expose(Field* field) {
  marks_.add(definition_of(field), Use::Exposed);
  use(field);
  if (!is_of_framework(field->owner()->module())) data_members_.push_back(definition_of(field));
}

void Scanner::expose_accessors(Row property_or_event) {
  for (const Row accessor : accessors_of(property_or_event)) expose(accessor.as_method());
}

void Scanner::expose_members(Type* type, Members wanted, std::string_view name) {
  keep(type);
  if (type->is_array()) type = type->parent();
  if (type->shared() == nullptr) return;
  if (type->is_nullable() && !type->instantiation()[0]->is_generic_parameter())
    expose_members(type->instantiation()[0], wanted, name);
  type = type->definition();
  if (name.empty() && !exposed_types_.emplace(type, wanted).second) return;
  const bool inherits_all = (wanted & members::also_of_base_classes) != 0;
  for (Type* level = type; level != nullptr; level = level->parent())
    expose_declared_members(level->definition(), wanted, name, level != type && !inherits_all);
  if (wanted != members::all) return;
  for (Type* interface : type->interfaces()) expose_members(interface, wanted, name);
}

void Scanner::expose_declared_members(Type* type, Members wanted, std::string_view name, bool is_inherited) {
  const Row owner = definition_of(type);
  keep(owner);
  const Metadata& metadata = owner.metadata();
  const auto wants = [&](uint32_t flags, Members if_public, Members if_not) {
    const uint32_t access = flags & member_flags::access_mask;
    if (is_inherited && access <= member_flags::is_private) return false;
    return (wanted & (access == member_flags::is_public ? if_public : if_not)) != 0;
  };
  for (uint32_t index = 0; index < type->method_count(); ++index) {
    Method* method = type->method_at(index);
    if (!has_name(method->name(), name)) continue;
    if (!method->is_constructor() && !method->is_class_constructor()) {
      if (wants(method->attributes(), members::public_methods, members::other_methods)) expose(method);
    } else if (!is_inherited) {
      const Members also = method->parameter_count() == 0 ? members::default_constructor : 0;
      if (wants(method->attributes(), members::public_constructors | also, members::other_constructors)) expose(method);
    }
  }
  for (Field& field : type->fields()) {
    if (has_name(field.name(), name) && wants(field.attributes(), members::public_fields, members::other_fields))
      expose(&field);
  }
  const auto expose_with_accessors = [&](TokenRange rows, TextColumn names, Members if_public, Members if_not) {
    for (const Token token : rows) {
      const auto is_wanted = [&](Row accessor) {
        return wants(accessor.get(column::method_def_flags), if_public, if_not);
      };
      if (has_name(metadata.get(names, token), name) &&
          std::ranges::any_of(accessors_of(owner.beside(token)), is_wanted))
        expose_accessors(owner.beside(token));
    }
  };
  if ((wanted & (members::public_properties | members::other_properties)) != 0)
    expose_with_accessors(properties_of(owner), column::property_name, members::public_properties,
                          members::other_properties);
  if ((wanted & (members::public_events | members::other_events)) != 0)
    expose_with_accessors(events_of(owner), column::event_name, members::public_events, members::other_events);

  if (is_inherited || (wanted & (members::public_nested_types | members::other_nested_types)) == 0) return;
  for (const Token token : metadata.rows(Table::NestedClass)) {
    if (metadata.get(column::nested_class_enclosing, token) != owner.token) continue;
    Type* nested = owner.beside(token).follow(column::nested_class_nested).as_type();
    const bool is_public = (nested->attributes() & type_flags::visibility_mask) == type_flags::nested_public;
    if (has_name(nested->name(), name) &&
        (wanted & (is_public ? members::public_nested_types : members::other_nested_types)) != 0)
      expose_members(nested, members::all);
  }
}

// An annotation on a class or an interface speaks for what GetType returns on its instances.
void Scanner::apply_type_annotations(Type* type) {
  Members wanted = 0;
  for (Type* level = type; level != nullptr; level = level->parent()) wanted |= Annotations::of(definition_of(level));
  for (Type* interface : type->interfaces()) wanted |= Annotations::of(definition_of(interface));
  if (wanted != 0) expose_members(type, wanted);
}

// Expression.Add and its like look for their operands' operators, with no annotation to say so.
void Scanner::offer_operators(Type* type) {
  has_expression_trees_ |= type->is_named("System.Linq.Expressions", "Expression");
  const Row owner = definition_of(type);
  // Expression trees have their own arithmetic for the primitive types.
  for (const Token token : type->is_primitive() ? TokenRange() : type->shared()->methods) {
    const Row method = owner.beside(token);
    if (method.get(column::method_def_name).starts_with("op_")) unexposed_operators_.push_back(method);
  }
  if (!has_expression_trees_) return;
  for (const Row method : std::exchange(unexposed_operators_, {})) {
    marks_.add(method, Use::Exposed);
    marks_.add(method, Use::Reached);
  }
}

void Scanner::satisfy_arguments(Type* type, Method* user) {
  while (type->element() != nullptr) type = type->element();
  if (type->shared() == nullptr || type->instantiation().empty() || satisfied_types_.contains(type)) return;
  if (!type->contains_generic_parameters()) satisfied_types_.insert(type);
  satisfy(type->definition()->instantiation(), type->instantiation(), user);
}

void Scanner::satisfy_arguments(Method* method, Method* user) {
  satisfy_arguments(method->owner(), user);
  if (method->is_generic()) satisfy(definition_of(method).as_method()->instantiation(), method->instantiation(), user);
}

void Scanner::satisfy(TypeList parameters, TypeList arguments, Method* user) {
  const auto demands_of = [](Type* parameter) {
    const bool has_constructor =
        (generic_parameter_attributes(parameter) & generic_parameter_flags::default_constructor) != 0;
    return Annotations::of(definition_of(parameter)) | (has_constructor ? members::default_constructor : 0);
  };
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Members wanted = demands_of(parameters[i]);
    if (!arguments[i]->is_generic_parameter()) {
      if (wanted != 0) expose_members(arguments[i], wanted);
      satisfy_arguments(arguments[i], user);
    } else if ((wanted & ~demands_of(arguments[i])) != 0) {
      // With no user, it is a base class or an interface that makes the demand.
      if (!is_of_framework(definition_of(arguments[i]).module)) open_reflection();
      warn_in(user, numbers_of_unknown_type(Sink::TypeParameter),
              fmt::format("its type parameter {} lacks the DynamicallyAccessedMembers that {} needs",
                          arguments[i]->name(), parameters[i]->name()));
    }
  }
}

void Scanner::keep_attributes(Row parent) {
  const bool is_member =
      parent.table() == Table::MethodDef || parent.table() == Table::Field || parent.table() == Table::Param;
  const bool keeps_all = !is_member || !is_of_framework(parent.module) || marks_.has(parent, Use::Exposed);
  for (const Token token : parent.metadata().find_all(column::custom_attribute_parent, parent.token)) {
    const Row attribute = parent.beside(token);
    if (keeps_all || !is_for_tools(class_of_attribute(attribute))) keep(attribute);
  }
}

void Scanner::on_attribute_kept(Row attribute) {
  Method* constructor = attribute.follow(column::custom_attribute_constructor).as_method();
  Type* type = constructor->owner();
  expose(constructor);
  satisfy_arguments(type, nullptr);

  constexpr Members settable =
      members::public_fields | members::other_fields | members::public_properties | members::other_properties;
  const AttributeArguments arguments = read_arguments(attribute);
  for (const std::string_view name : arguments.enum_names) keep_named_type(name, *attribute.module);
  for (const std::string_view name : arguments.members) expose_members(type, settable, name);
  // The scan itself acts on these, and what they name stays only if their method is reached.
  if (type->namespace_name() == code_analysis && type->name() == "DynamicDependencyAttribute") return;
  for (const AttributeArgument& argument : arguments.values) {
    if (argument.kind != ArgumentKind::TypeName && argument.kind != ArgumentKind::Text) continue;
    Members wanted = 0;
    if (argument.member.empty()) {
      wanted = annotations_.of(constructor).arguments[1 + argument.position];
    } else if (Method* setter = type->try_find_method("set_" + std::string(argument.member), 1)) {
      wanted = annotations_.of(setter).arguments.back();
    }
    const bool names_type = argument.kind == ArgumentKind::TypeName || wanted != 0 ||
                            type->is_named(compiler_services, "UnsafeAccessorTypeAttribute");
    Type* named = names_type ? keep_named_type(argument.text, *attribute.module) : nullptr;
    const bool is_for_debugger = type->namespace_name() == "System.Diagnostics" && type->name().starts_with("Debugger");
    if (named != nullptr && wanted != 0 && !is_for_debugger) expose_members(named, wanted);
  }
}

// The arguments are a signature or a set of members, and then nothing, a type, or a type's name and its assembly's.
void Scanner::apply_dynamic_dependencies(Row member, Type* owner) {
  for (const Row attribute : attributes_of(member, {code_analysis, "DynamicDependencyAttribute"})) {
    std::vector<AttributeArgument> values = read_arguments(attribute).values;
    std::erase_if(values, [](const AttributeArgument& value) { return !value.member.empty(); });
    if (values.empty()) continue;
    Type* type = owner;
    if (values.size() == 2) type = keep_named_type(values[1].text, *member.module);
    if (values.size() == 3) {
      // A documentation ID has a dot before a nested type too.
      std::string name(values[1].text);
      while ((type = keep_named_type(fmt::format("{}, {}", name, values[2].text), *member.module)) == nullptr &&
             name.rfind('.') != std::string::npos)
        name[name.rfind('.')] = '+';
    }
    if (type == nullptr) {
      if (!is_of_framework(member.module)) warn(fmt::format("its DynamicDependency names no type: {}", values[1].text));
    } else if (values[0].kind == ArgumentKind::Number) {
      expose_members(type, static_cast<Members>(values[0].number));
    } else {
      expose_declared_members(type->definition(), members::all, name_in_signature(values[0].text));
    }
  }
}

}  // namespace hunch::pack
