#include "runtime/profiles/naming.h"

#include <algorithm>

#include "runtime/profiles/fingerprint.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/types/constraints.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime {
namespace {

using Kind = Name::Kind;

static_assert(static_cast<int>(vm::StubKind::Unboxing) == 1 && static_cast<int>(vm::StubKind::Multicast) == 4,
              "Saved profiles hold these numbers");

// Those that a delegate or a call site can lead to, and whose target says all that there is to them.
bool is_nameable(vm::StubKind kind, vm::Method* target) {
  using enum vm::StubKind;
  if (kind == Multicast) return target->owner()->is_delegate() && target->name() == "Invoke";
  if (kind == Unboxing) return target->owner()->is_value_type() && !target->is_static();
  return kind == OpenDelegate || (kind == OpenVirtualDelegate && target->is_virtual() && !target->is_static());
}

}  // namespace

std::optional<NameId> Namer::intern(Name name) {
  return mode_ == Mode::Add ? names_.add(std::move(name)) : names_.find(name);
}

std::optional<NameId> Namer::combine(Name name, std::optional<NameId> first, vm::TypeList arguments, int depth) {
  if (!first) return std::nullopt;
  name.parts.push_back(*first);
  for (vm::Type* argument : arguments) {
    const std::optional<NameId> part = name_of(argument, depth + 1);
    if (!part) return std::nullopt;
    name.parts.push_back(*part);
  }
  if (names_.depth_of(name) > NameTable::max_depth) return std::nullopt;
  return intern(std::move(name));
}

std::optional<NameId> Namer::name_of(vm::Type* type, int depth) {
  if (&type->context() != &type->world().default_context() || depth > NameTable::max_depth) return std::nullopt;
  if (const auto known = types_.find(type); known != types_.end()) return known->second;
  const std::optional<NameId> id = spell(type, depth);
  return types_[type] = id;
}

std::optional<NameId> Namer::spell(vm::Type* type, int depth) {
  if (type->is_function_pointer() || type->is_generic_parameter()) return std::nullopt;
  if (vm::Type* element = type->element()) {
    const Kind kind = type->is_vector()    ? Kind::Vector
                      : type->is_array()   ? Kind::Array
                      : type->is_pointer() ? Kind::Pointer
                                           : Kind::ByRef;
    return combine({.kind = kind, .number = kind == Kind::Array ? type->rank() : 0}, name_of(element, depth + 1));
  }
  if (type->definition() != type)
    return combine({Kind::TypeInstance}, name_of(type->definition(), depth + 1), type->instantiation(), depth);

  const vm::Assembly* assembly = type->module()->assembly();
  if (assembly->is_dynamic()) return std::nullopt;
  const std::optional<NameId> scope =
      type->enclosing_type() != nullptr
          ? name_of(type->enclosing_type(), depth + 1)
          : combine({.kind = Kind::Namespace, .text = std::string(type->namespace_name())},
                    intern({.kind = Kind::Assembly, .text = std::string(assembly->name())}));
  return combine({.kind = Kind::Type, .text = std::string(type->name())}, scope);
}

std::optional<NameId> Namer::name_of(vm::Method* method) {
  if (vm::Method* target = method->stub_target()) {
    if (!is_nameable(method->stub_kind(), target)) return std::nullopt;
    return combine({.kind = Kind::Stub, .number = static_cast<uint64_t>(method->stub_kind())}, name_of(target));
  }
  if (method->kind() != vm::MethodKind::Defined) return std::nullopt;
  if (method->uninstantiated() != method)
    return combine({Kind::MethodInstance}, name_of(method->uninstantiated()), method->instantiation());
  const std::optional<NameId> owner = name_of(method->owner());
  if (!owner) return std::nullopt;
  return combine({.kind = Kind::Method, .text = std::string(method->name()), .number = hash_signature(method)}, owner);
}

vm::Type* NameResolver::find_type(NameId id) {
  if (const auto known = types_.find(id); known != types_.end()) return known->second;
  vm::Type* type = nullptr;
  try {
    type = load_type(names_[id]);
  } catch (const vm::Failure& failure) {
    if (failure.is_provisional) return nullptr;
  }
  return types_[id] = type;
}

vm::Method* NameResolver::find_method(NameId id) {
  try {
    return load_method(names_[id]);
  } catch (const vm::Failure&) {
    return nullptr;
  }
}

// Empty unless all are there.
std::vector<vm::Type*> NameResolver::arguments_of(const Name& name) {
  std::vector<vm::Type*> arguments;
  for (const NameId part : std::span(name.parts).subspan(1)) {
    vm::Type* argument = find_type(part);
    if (argument == nullptr || argument->contains_generic_parameters()) return {};
    arguments.push_back(argument);
  }
  return arguments;
}

vm::Type* NameResolver::load_type(const Name& name) {
  if (const Name& scope = names_[name.parts[0]]; scope.kind == Kind::Namespace) {
    vm::Assembly* assembly = world_.default_context().find_known({names_[scope.parts[0]].text});
    return assembly != nullptr ? assembly->module()->find_type({scope.text, name.text}) : nullptr;
  }
  vm::Type* first = find_type(name.parts[0]);
  if (first == nullptr) return nullptr;
  switch (name.kind) {
    case Kind::Type: return vm::find_nested_type(first, {{}, name.text});
    case Kind::Vector: return first->vector_type();
    case Kind::Array: return first->array_type(static_cast<uint32_t>(name.number));
    case Kind::Pointer: return first->pointer_type();
    case Kind::ByRef: return first->byref_type();
    default: break;
  }
  const std::vector<vm::Type*> arguments = arguments_of(name);
  if (arguments.empty() || arguments.size() != first->instantiation().size()) return nullptr;
  return vm::find_violated_constraint(first->instantiation(), {arguments, {}}) ? nullptr
                                                                               : first->instantiate(arguments);
}

vm::Method* NameResolver::load_method(const Name& name) {
  if (name.kind == Kind::Method) {
    vm::Type* owner = find_type(name.parts[0]);
    if (owner == nullptr || owner->shared() == nullptr) return nullptr;
    for (const vm::Token row : owner->shared()->methods) {
      if (!owner->module()->metadata().equals(vm::column::method_def_name, row, name.text)) continue;
      if (vm::Method* method = owner->method_for(row); hash_signature(method) == name.number) return method;
    }
    return nullptr;
  }
  vm::Method* first = load_method(names_[name.parts[0]]);
  if (first == nullptr) return nullptr;
  if (name.kind == Kind::Stub) {
    const auto kind = static_cast<vm::StubKind>(name.number);
    return is_nameable(kind, first) && !first->contains_generic_parameters() ? first->stub(kind) : nullptr;
  }
  const std::vector<vm::Type*> arguments = arguments_of(name);
  if (arguments.empty() || arguments.size() != first->instantiation().size()) return nullptr;
  const vm::GenericContext generics{first->owner()->instantiation(), arguments};
  return vm::find_violated_constraint(first->instantiation(), generics) ? nullptr : first->instantiate(arguments);
}

}  // namespace hunch::runtime
