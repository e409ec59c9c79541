// No table of implementations is ever built. The first call of a method on a class searches the metadata, from the
// class towards Object, and caches that one answer. Most of a class's methods are never asked for.

#include "vm/dispatch/virtual_dispatch.h"

#include <fmt/core.h>

#include "vm/failure.h"
#include "vm/loader/class_library.h"
#include "vm/types/async_methods.h"
#include "vm/types/casting.h"
#include "vm/types/interface_dispatch.h"
#include "vm/types/lookup_table.h"
#include "vm/types/method.h"
#include "vm/types/overrides.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

Method* require_implementation(Type* receiver, Method* declaration) {
  if (Method* found = find_implementation(receiver, declaration)) return found;
  fail(FailureKind::EntryPointNotFound,
       fmt::format("Method '{}' of '{}' has no implementation in type '{}'.", declaration->name(),
                   declaration->owner()->full_name(), receiver->full_name()));
}

}  // namespace

Method* find_callee(Type* receiver, Method* declaration) {
  if (declaration->is_awaited_form())
    return awaited_target(declaration, resolve_virtual(receiver, declaration->stub_target()));
  if (is_decided_by_object(receiver, declaration->owner()) && declaration->is_virtual()) {
    return declaration->stub(StubKind::DynamicInterface);
  }
  Method* target = require_implementation(receiver, declaration);
  return target->owner()->is_value_type() ? target->stub(StubKind::Unboxing) : target;
}

Method* find_implementation(Type* receiver, Method* declaration) {
  Method* found = find_target(receiver, declaration);
  return found != nullptr && !found->is_abstract() ? found : nullptr;
}

Method* find_target(Type* receiver, Method* declaration) {
  if (!declaration->is_virtual()) return declaration;
  if (receiver->is_type_desc()) return nullptr;
  Method* found = nullptr;
  if (declaration->owner()->is_interface()) {
    found = find_interface_implementation(receiver, declaration->uninstantiated());
  } else if (receiver->find_ancestor(declaration->owner()->definition()) != nullptr) {
    found = find_override(receiver, declaration->uninstantiated());
  }
  const bool has_arguments = declaration != declaration->uninstantiated();
  return found != nullptr && has_arguments ? found->instantiate(declaration->instantiation()) : found;
}

bool has_vtable_slot(const Method* declaration) {
  return !declaration->owner()->is_interface() && !declaration->is_generic() && !declaration->is_awaited_form();
}

Method* resolve_virtual(Type* receiver, Method* declaration) {
  if (!declaration->is_virtual()) return find_callee(receiver, declaration);
  if (const auto known = find_in_lookup_table(receiver, declaration)) return reinterpret_cast<Method*>(*known);
  Method* target = find_callee(receiver, declaration);
  add_to_lookup_table(receiver, declaration, declaration->context(), reinterpret_cast<uintptr_t>(target));
  return target;
}

Method* resolve_awaited_delegate(Method* target, Method* invoke) {
  Method* form = awaited_target(invoke, target);
  add_to_lookup_table(invoke->owner(), target, target->context(), reinterpret_cast<uintptr_t>(form));
  return form;
}

Method* resolve_direct(Method* method) {
  if (!method->is_virtual() || method->owner()->is_interface() || is_of_class_library(*method->module())) return method;
  return find_target(method->owner(), method);
}

Method* resolve_constrained(Type* constraint, Method* declaration) {
  if (declaration->is_static()) return require_implementation(constraint, declaration);
  if (!constraint->is_value_type()) return nullptr;
  Method* target = find_implementation(constraint, declaration);
  return target != nullptr && target->owner() == constraint ? target : nullptr;
}

}  // namespace hunch::vm
