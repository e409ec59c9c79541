// Pairs each virtual call with each kept type that could receive it.

#include "pack/trim/scanner.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/types/casting.h"
#include "vm/types/method.h"
#include "vm/types/slot_map.h"
#include "vm/types/type.h"

namespace hunch::pack {
namespace {

using namespace vm;

// The type itself too.
std::vector<Type*> bases_of(Type* type) {
  std::vector<Type*> bases(type->interfaces().begin(), type->interfaces().end());
  for (Type* base = type; base != nullptr; base = base->parent()) bases.push_back(base);
  return bases;
}

// Calls `visit` with each MethodImpl row of a definition, and the two methods that it joins.
void for_each_override(Type* type, const auto& visit) {
  const Row owner = definition_of(type);
  for (const Token token : owner.metadata().find_all(column::method_impl_class, owner.token)) {
    const Row row = owner.beside(token);
    visit(row, [=](NumberColumn part) { return row.module->resolve_method(row.get(part), type->generic_context()); });
  }
}

// The methods of base classes that have the same slot, the nearest first.
std::vector<Row> earlier_in_slot_of(Method* method) {
  std::vector<Row> methods;
  if (!method->is_virtual() || method->is_static() || method->owner()->is_interface()) return methods;
  const uint32_t slot = method->vtable_slot();
  for (Type* base = method->owner()->parent(); base != nullptr; base = base->parent()) {
    for (const SlotMap::Entry& entry : slot_map(base->definition()).declared) {
      if (entry.slot == slot) methods.push_back({base->module(), entry.method});
    }
  }
  return methods;
}

}  // namespace

void Scanner::add_subtype(Type* type) {
  for (Type* base : bases_of(type)) {
    subtypes_[definition_of(base)].push_back({type, base});
    satisfy_arguments(base, nullptr);
  }
  dispatch_calls_to(type);
  if (!is_of_framework(type->module()) && !type->is_abstract()) keep_implementations(type);
}

// The runtime refuses a class of the app that lacks one, even if nothing calls it. The framework's may have no body.
void Scanner::keep_implementations(Type* type) {
  Type* parent = type->parent();
  for (Type* base : bases_of(type)) {
    if (!base->is_abstract() || (!parent->is_abstract() && is_assignable(parent, base))) continue;
    for (uint32_t i = 0; i < base->method_count(); ++i) {
      if (!base->method_at(i)->is_abstract()) continue;
      try {
        if (Method* target = find_target(type, base->method_at(i))) keep(definition_of(target));
      } catch (const Failure& failure) {
        if (failure.kind != FailureKind::AmbiguousImplementation) throw;
      }
    }
  }
}

void Scanner::dispatch_calls_to(Type* type) {
  for (Type* base : bases_of(type)) {
    for (const Token method : virtual_calls_[definition_of(base)]) dispatch({type, base}, method);
  }
}

void Scanner::dispatch_to_subtypes(Method* method) {
  for (const Subtype& subtype : subtypes_[definition_of(method->owner())]) dispatch(subtype, method->token());
}

void Scanner::dispatch(const Subtype& subtype, Token method) {
  Type* type = subtype.type;
  Method* declaration = subtype.base->method_for(method);
  const auto take = [&](Method* target) {
    // Even with no instances it stays, so that a wrong forecast fails and does not run the base's method.
    keep(definition_of(target));
    if (!type->is_interface() && !declaration->is_static() && !marks_.has(definition_of(type), Use::Reached)) return;
    reach(target);
    // Callers supply only what the declaration asks for.
    if (!is_of_framework(target->module()) && !annotations_.agree(target, declaration)) open_reflection();
    if (marks_.has(definition_of(declaration), Use::Exposed)) marks_.add(definition_of(target), Use::Exposed);
  };
  // Any default implementation may be the most specific, or make a call ambiguous.
  if (type->is_interface()) {
    if (type == subtype.base) take(declaration);
    for_each_override(type, [&](Row, const auto& resolve) {
      if (resolve(column::method_impl_declaration) == declaration) take(resolve(column::method_impl_body));
    });
    return;
  }
  try {
    if (Method* target = find_target(type, declaration)) take(target);
  } catch (const Failure& failure) {
    if (failure.kind != FailureKind::AmbiguousImplementation && !is_of_framework(type->module()))
      warn("an override is skipped, since it cannot be loaded. " + failure.message);
  }
}

// An override finds its slot through the method that began it, or through a MethodImpl row.
void Scanner::keep_slot_of(Method* method) {
  if (!method->is_virtual() && !method->is_static()) return;
  const Row kept = definition_of(method);
  for_each_override(method->owner(), [&](Row row, const auto& resolve) {
    const Token body = row.get(column::method_impl_body);
    if (body != kept.token &&
        (table_of(body) == Table::MethodDef || definition_of(resolve(column::method_impl_body)) != kept))
      return;
    keep(row);
    keep(definition_of(resolve(column::method_impl_declaration)));
  });
  if (const std::vector<Row> earlier = earlier_in_slot_of(method); !earlier.empty()) keep(earlier.back());
}

// GetBaseDefinition leads to them, and attributes are inherited from them.
void Scanner::expose_overridden(Method* method) {
  for (const Row overridden : earlier_in_slot_of(method)) marks_.add(overridden, Use::Exposed);
}

}  // namespace hunch::pack
