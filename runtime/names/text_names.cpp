#include "runtime/names/text_names.h"

#include <algorithm>

#include "runtime/names/fingerprint.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/types/async_methods.h"
#include "vm/types/constraints.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime {
namespace {

using Kind = NameKind;

static_assert(static_cast<int>(vm::StubKind::Unboxing) == 1 && static_cast<int>(vm::StubKind::Multicast) == 4 &&
                  static_cast<int>(vm::StubKind::Awaited) == 11 && static_cast<int>(vm::StubKind::Resumed) == 14,
              "Saved profiles hold these numbers");

// Those that a delegate or a call site can lead to, and whose target says all that there is to them.
bool is_nameable(vm::StubKind kind, vm::Method* target) {
  using enum vm::StubKind;
  if (kind == Awaited || kind == AwaitedAsTask)
    return vm::has_runtime_async(target->world()) && !target->is_awaited_form();
  if (kind == WithoutResult) return target->stub_kind() == Awaited || target->stub_kind() == AwaitedAsTask;
  if (kind == Resumed)
    return target->async_role() == vm::AsyncRole::Body || target->async_role() == vm::AsyncRole::PrimitiveBody ||
           target->stub_kind() == WithoutResult;
  if (target->is_awaited_form()) return false;
  if (kind == Multicast) return target->owner()->is_delegate() && target->name() == "Invoke";
  if (kind == Unboxing) return target->owner()->is_value_type() && !target->is_static();
  return kind == OpenDelegate || (kind == OpenVirtualDelegate && target->is_virtual() && !target->is_static());
}

// A file may say anything, and the program may have changed since.
bool can_take(const NameStep& step) {
  const auto accepts = [&](vm::TypeList parameters, const vm::GenericContext& generics) {
    return step.arguments.size() == parameters.size() && !vm::find_violated_constraint(parameters, generics);
  };
  if (step.kind == Kind::TypeInstance)
    return accepts(std::get<vm::Type*>(step.base)->instantiation(), {step.arguments, {}});
  if (names_type(step.kind)) return true;
  vm::Method* method = std::get<vm::Method*>(step.base);
  if (step.kind == Kind::MethodInstance)
    return accepts(method->instantiation(), {method->owner()->instantiation(), step.arguments});
  return is_nameable(static_cast<vm::StubKind>(step.number), method) && !method->contains_generic_parameters();
}

}  // namespace

std::optional<NameId> Namer::intern(Name name) {
  return mode_ == Mode::Add ? names_.add(std::move(name)) : names_.find(name);
}

std::optional<NameId> Namer::combine(Name name, std::optional<NameId> base, vm::TypeList arguments, int depth) {
  if (!base) return std::nullopt;
  name.parts.push_back(*base);
  for (vm::Type* argument : arguments) {
    const std::optional<NameId> part = name_of(argument, depth + 1);
    if (!part) return std::nullopt;
    name.parts.push_back(*part);
  }
  if (names_.depth_of(name) > NameTable::max_depth) return std::nullopt;
  return intern(std::move(name));
}

std::optional<NameId> Namer::name_of(vm::Type* type, int depth) {
  const bool is_in_reach = reach_ == Reach::AllContexts || &type->context() == &type->world().default_context();
  if (!is_in_reach || depth > NameTable::max_depth) return std::nullopt;
  if (const auto known = types_.find(type); known != types_.end()) return known->second;
  const std::optional<NameStep> step = last_step_of(type);
  if (!step || step->kind == Kind::Continuation) return std::nullopt;
  const std::optional<NameId> id = step->kind == Kind::Type ? spell_definition(type, depth) : spell(*step, depth);
  return types_[type] = id;
}

std::optional<NameId> Namer::name_of(vm::Method* method) {
  const std::optional<NameStep> step = last_step_of(method);
  if (!step || (step->kind == Kind::Stub && !is_nameable(method->stub_kind(), method->stub_target())))
    return std::nullopt;
  return step->kind == Kind::Method ? spell_definition(method) : spell(*step, 0);
}

std::optional<NameId> Namer::spell(const NameStep& step, int depth) {
  const std::optional<NameId> base = names_type(step.kind) ? name_of(std::get<vm::Type*>(step.base), depth + 1)
                                                           : name_of(std::get<vm::Method*>(step.base));
  return combine({.kind = step.kind, .number = step.number}, base, step.arguments, depth);
}

std::optional<NameId> Namer::spell_definition(vm::Type* type, int depth) {
  const vm::Assembly* assembly = type->module()->assembly();
  if (assembly->is_dynamic()) return std::nullopt;
  const std::optional<NameId> scope =
      type->enclosing_type() != nullptr
          ? name_of(type->enclosing_type(), depth + 1)
          : combine({.kind = Kind::Namespace, .text = std::string(type->namespace_name())},
                    intern({.kind = Kind::Assembly, .text = std::string(assembly->name())}));
  return combine({.kind = Kind::Type, .text = std::string(type->name())}, scope);
}

std::optional<NameId> Namer::spell_definition(vm::Method* method) {
  if (method->kind() != vm::MethodKind::Defined) return std::nullopt;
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

template <typename Made>
Made* NameResolver::make_from(Named base, const Name& name) {
  std::vector<vm::Type*> arguments;
  for (const NameId part : std::span(name.parts).subspan(1)) {
    vm::Type* argument = find_type(part);
    if (argument == nullptr || argument->contains_generic_parameters()) return nullptr;
    arguments.push_back(argument);
  }
  const NameStep step{name.kind, base, static_cast<uint32_t>(name.number), arguments};
  return can_take(step) ? std::get<Made*>(take_step(step)) : nullptr;
}

vm::Type* NameResolver::load_type(const Name& name) {
  if (const Name& scope = names_[name.parts[0]]; scope.kind == Kind::Namespace) {
    const vm::AssemblyName wanted{names_[scope.parts[0]].text};
    vm::Assembly* assembly = context_ != nullptr ? context_->find_bound(wanted) : nullptr;
    if (assembly == nullptr) assembly = world_.default_context().find_known(wanted);
    return assembly != nullptr ? assembly->module()->find_type({scope.text, name.text}) : nullptr;
  }
  vm::Type* base = find_type(name.parts[0]);
  if (base == nullptr) return nullptr;
  return name.kind == Kind::Type ? vm::find_nested_type(base, {{}, name.text}) : make_from<vm::Type>(base, name);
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
  vm::Method* base = load_method(names_[name.parts[0]]);
  return base != nullptr ? make_from<vm::Method>(base, name) : nullptr;
}

}  // namespace hunch::runtime
