#include "pack/trim/value_flow.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "pack/trim/scanner.h"
#include "pack/trim/type_names.h"
#include "vm/loader/module.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::pack {
namespace {

using namespace vm;
using Kind = Origin::Kind;

const Origin* only(const Value& value, Kind kind) {
  return value.size() == 1 && value[0].kind == kind ? &value[0] : nullptr;
}

bool is_all(const Value& value, Kind kind) {
  return std::ranges::all_of(value,
                             [&](const Origin& origin) { return origin.kind == kind || origin.kind == Kind::Null; });
}

Value transformed(const Value& value, const auto& transform) {
  Value result;
  for (const Origin& origin : value) merge(result, transform(origin));
  return result;
}

Value type_of_instance(const Origin& instance) {
  Type* type = instance.kind == Kind::Unknown ? instance.type : nullptr;
  if (type == nullptr || type->is_type_desc() || type->is_array()) return unknown();
  if (type->is_sealed()) return type_value(type);
  Members promised = 0;
  for (Type* level = type; level != nullptr; level = level->parent()) promised |= Annotations::of(definition_of(level));
  return annotated(promised);
}

Value base_of(const Origin& origin) {
  constexpr Members inherited = members::public_methods | members::public_fields | members::public_properties |
                                members::public_events | members::interfaces;
  if (origin.kind == Kind::Type)
    return origin.type->parent() != nullptr ? type_value(origin.type->parent()) : Value{{Kind::Null}};
  if (origin.kind != Kind::Annotated) return {origin};
  const auto promised = static_cast<Members>(origin.number);
  return annotated((promised & members::also_of_base_classes) != 0 ? promised : promised & inherited);
}

bool demands_nothing_of_arguments(const Origin& origin) {
  const auto is_free = [](Type* parameter) {
    const uint32_t flags = generic_parameter_attributes(parameter);
    const bool needs_constructor = (flags & generic_parameter_flags::default_constructor) != 0 &&
                                   (flags & generic_parameter_flags::value_type) == 0;
    return !needs_constructor && Annotations::of(definition_of(parameter)) == 0;
  };
  return origin.kind == Kind::Type && std::ranges::all_of(origin.type->definition()->instantiation(), is_free);
}

// Type.GetType's third parameter is `ignoreCase`, or a function that resolves the name in its own way.
bool seeks_exact_name(std::span<const Value> arguments) {
  if (arguments.size() < 3) return true;
  const Origin* ignores_case = only(arguments[2], Kind::Integer);
  return arguments.size() == 3 && ignores_case != nullptr && ignores_case->number == 0;
}

// Empty if it may match more than we can tell: as a prefix, or by ignoring the case of letters beyond ASCII.
std::string name_sought(const Value& value) {
  const Origin* name = only(value, Kind::Text);
  const auto is_plain = [](char16_t letter) { return letter < 0x80 && letter != u'*'; };
  return name != nullptr && std::ranges::all_of(name->text, is_plain) ? to_utf8(name->text) : "";
}

// The compiler names a property in an expression tree by its accessor's token, which keeps the property.
bool seeks_exposed_property(Method* callee, std::span<const Value> arguments) {
  if (!callee->owner()->is_named("System.Linq.Expressions", "Expression")) return false;
  if (callee->name() == "Property") return arguments.size() == 2 && is_all(arguments[1], Kind::Method);
  return callee->name().ends_with("Bind") && is_all(arguments[0], Kind::Method);
}

// Constant BindingFlags may rule out half of what a search could find.
Members narrow_by_flags(Members wanted, Method* callee, std::span<const Value> arguments) {
  constexpr int64_t binds_public = 0x10;
  constexpr int64_t binds_others = 0x20;
  const TypeList parameters = callee->signature().parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Origin* flags = only(arguments[i + 1], Kind::Integer);
    if (flags == nullptr || !parameters[i]->is_named("System.Reflection", "BindingFlags")) continue;
    if ((flags->number & binds_public) == 0) wanted &= ~members::only_public;
    if ((flags->number & binds_others) == 0) wanted &= ~members::only_others;
  }
  return wanted;
}

}  // namespace

Value unknown(Type* declared) { return {{.type = declared}}; }

Value annotated(Members members, Type* declared) {
  return members != 0 ? Value{{Kind::Annotated, members}} : unknown(declared);
}

Value type_value(Type* type) {
  if (!type->is_generic_parameter()) return {{.kind = Kind::Type, .type = type}};
  const bool has_constructor = (generic_parameter_attributes(type) & generic_parameter_flags::default_constructor) != 0;
  return annotated(Annotations::of(definition_of(type)) | (has_constructor ? members::default_constructor : 0));
}

bool merge(Value& into, const Value& other) {
  bool has_changed = false;
  for (Origin origin : other) {
    if (origin.kind == Kind::Integer) origin = {};
    if (std::ranges::find(into, origin) != into.end()) continue;
    const auto rival =
        origin.kind == Kind::Unknown ? std::ranges::find(into, Kind::Unknown, &Origin::kind) : into.end();
    if (rival == into.end()) {
      into.push_back(origin);
      has_changed = true;
    } else {
      has_changed |= std::exchange(rival->type, nullptr) != nullptr;
    }
  }
  return has_changed;
}

void ValueFlow::demand(const Value& value, Members wanted, Sink sink, std::string_view need, std::string_view name) {
  if (wanted == 0) return;
  for (const Origin& origin : value) {
    Type* type = origin.kind == Kind::Type ? origin.type : nullptr;
    if (origin.kind == Kind::Text) type = scanner_.keep_named_type(to_utf8(origin.text), *user_->module());
    if (type != nullptr) scanner_.expose_members(type, wanted, name);
    // Every kept type has all its interfaces.
    const auto lacking = wanted & ~members::interfaces & ~static_cast<Members>(origin.number);
    if ((origin.kind == Kind::Unknown || origin.kind == Kind::Annotated) && lacking != 0)
      scanner_.warn_in(user_, numbers_of_unknown_type(sink),
                       fmt::format("{} needs members of a type that is not known here", need));
  }
}

void ValueFlow::warn_if_unsafe(Method* callee) {
  if (callee->kind() != MethodKind::Defined) return;
  const auto reason = scanner_.annotations().of(callee).why_unsafe;
  if (!reason) return;
  scanner_.watch_unsafe_call(user_, callee);
  scanner_.warn_in(user_, numbers_of_unsafe_call(callee),
                   fmt::format("{} requires unreferenced code. {}", definition_of(callee).describe(), *reason));
}

void ValueFlow::let_escape(Method* callee) {
  warn_if_unsafe(callee);
  if (callee->kind() != MethodKind::Defined) return;
  if (std::ranges::any_of(scanner_.annotations().of(callee).arguments, std::identity()))
    scanner_.warn_in(
        user_, numbers_of_annotated_delegate(),
        fmt::format("{} needs members of a type, and is called indirectly", definition_of(callee).describe()));
}

Value ValueFlow::call(Method* callee, std::span<const Value> arguments) {
  if (callee->kind() != MethodKind::Defined) return unknown();
  if (const std::optional<int64_t> constant = scanner_.features().constant_of(callee))
    return {{Kind::Integer, *constant}};
  const Annotations::OfMethod& annotations = scanner_.annotations().of(callee);
  if (arguments.size() != annotations.arguments.size()) return unknown();
  if (callee->module()->is_core_library() && !arguments.empty()) {
    if (std::optional<Value> result = call_known(callee, arguments)) return std::move(*result);
  }
  if (!seeks_exposed_property(callee, arguments)) warn_if_unsafe(callee);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Sink sink = i == 0 && !callee->is_static() ? Sink::Receiver : Sink::Parameter;
    if (annotations.arguments[i] != 0)
      demand(arguments[i], annotations.arguments[i], sink, definition_of(callee).describe());
  }
  // One warning is enough for a type that is found by an unknown name.
  if (annotations.why_unsafe && callee->name() == "GetType") return {{Kind::Null}};
  return annotated(annotations.result, callee->signature().return_type);
}

// Nothing unless every name is a constant.
std::optional<Value> ValueFlow::load_types(const Value& names) {
  if (!std::ranges::all_of(names, [](const Origin& name) { return name.kind != Kind::Unknown; })) return std::nullopt;
  return transformed(names, [&](const Origin& name) {
    if (name.kind != Kind::Text) return Value{name};
    Type* type = scanner_.keep_named_type(to_utf8(name.text), *user_->module());
    return type != nullptr ? type_value(type) : Value{{Kind::Null}};
  });
}

// Which assembly is asked is not known, so this spares a failure and not the warning.
void ValueFlow::keep_in_any_assembly(const Value& names) {
  for (const Origin& name : names) {
    if (name.kind != Kind::Text) continue;
    for (Module* module : std::vector(scanner_.marks().modules()))
      scanner_.keep_named_type(to_utf8(name.text), *module);
  }
}

void ValueFlow::load_assemblies(const Value& names, Method* loader) {
  for (const Origin& name : names) {
    if (name.kind == Kind::Text) {
      if (Module* module = find_named_module(to_utf8(name.text), *user_->module())) scanner_.keep(assembly_row(module));
    } else if (name.kind != Kind::Null) {
      scanner_.warn_in(user_, numbers_of_unsafe_call(loader),
                       fmt::format("{} needs an assembly that is not known here", definition_of(loader).describe()));
    }
  }
}

// The methods of CoreLib that say more than their annotations can. Nothing if this call is an ordinary one.
std::optional<Value> ValueFlow::call_known(Method* callee, std::span<const Value> arguments) {
  const Type* owner = callee->owner();
  const std::string_view name = callee->name();
  const Value& first = arguments[0];
  if (owner->is(CoreType::Type) || owner->is_named("System.Reflection", "TypeInfo"))
    return call_on_type(callee, arguments);
  if (owner->is(CoreType::Object) && name == "GetType") return transformed(first, type_of_instance);
  if (owner->is_named("System.Reflection", "IntrospectionExtensions")) return first;
  if (name == "GetMethodFromHandle" && is_all(first, Kind::Method)) return first;
  if (owner->is(CoreType::RuntimeHelpers) && name == "RunClassConstructor" && is_all(first, Kind::Type)) {
    demand(first, members::other_constructors, Sink::Parameter, name, ".cctor");
    return unknown();
  }
  if (owner->is_named("System", "Nullable") && name == "GetUnderlyingType") {
    return transformed(first, [](const Origin& origin) {
      if (origin.kind != Kind::Type) return Value{origin};
      return origin.type->is_nullable() ? type_value(origin.type->instantiation()[0]) : Value{{Kind::Null}};
    });
  }
  const bool asks_assembly =
      owner->is_named("System.Reflection", "Assembly") || owner->is_named("System.Reflection", "Module");
  if (asks_assembly && name == "GetType" && arguments.size() > 1) keep_in_any_assembly(arguments[1]);
  const bool loads_by_name =
      (owner->is_named("System.Reflection", "Assembly") && name == "Load") ||
      (owner->is_named("System", "AppDomain") && name == "Load") ||
      (owner->is_named("System.Runtime.Loader", "AssemblyLoadContext") && name == "LoadFromAssemblyName");
  if (loads_by_name && !callee->signature().parameters[0]->is_array())
    load_assemblies(arguments[callee->is_static() ? 0 : 1], callee);
  return std::nullopt;
}

std::optional<Value> ValueFlow::call_on_type(Method* callee, std::span<const Value> arguments) {
  const std::string_view name = callee->name();
  const Value& first = arguments[0];
  if (name == "GetTypeFromHandle" || name == "get_TypeHandle" || name == "get_UnderlyingSystemType" ||
      name == "AsType" || name == "get_AssemblyQualifiedName")
    return name == "get_AssemblyQualifiedName" && !is_all(first, Kind::Type) ? std::nullopt : std::optional(first);
  if (name == "get_BaseType") return transformed(first, base_of);
  if (name == "GetType" && callee->is_static()) return seeks_exact_name(arguments) ? load_types(first) : std::nullopt;
  if (name == "MakeGenericType")
    return std::ranges::all_of(first, demands_nothing_of_arguments) ? std::optional(first) : std::nullopt;

  const Members wanted = callee->is_static() ? 0 : scanner_.annotations().of(callee).arguments[0];
  if (wanted == 0 || !name.starts_with("Get")) return std::nullopt;
  const std::string member = arguments.size() > 1 ? name_sought(arguments[1]) : "";
  demand(first, narrow_by_flags(wanted, callee, arguments), Sink::Receiver, definition_of(callee).describe(), member);
  return name == "GetNestedType" && is_all(first, Kind::Type) ? annotated(members::all) : unknown();
}

}  // namespace hunch::pack
