// System.Delegate: what the natives of every version share.

#include "runtime/reflection/delegate.h"

#include "runtime/reflection/handles.h"
#include "runtime/reflection/native_lists.h"
#include "vm/contract/values.h"
#include "vm/dispatch/delegates.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/types/casting.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

// Whether a `from` can be passed as a `to` with no conversion.
bool passes_as(Type* from, Type* to, int32_t flags) {
  if (from->underlying_type() == to->underlying_type()) return true;
  const bool is_address = from->is_reference_type() || (from->is_pointer() && to->is_pointer());
  return (flags & contract::bind_relaxed_signature) != 0 && is_address && vm::is_assignable(from, to);
}

bool can_close_over(Type* target, Method* method, int32_t flags) {
  if ((flags & contract::bind_open_only) != 0 ||
      (target == nullptr && (flags & contract::bind_never_close_over_null) != 0))
    return false;
  Type* first = method->is_static() ? method->signature().parameters[0] : method->owner();
  if (method->is_static() && !first->is_reference_type()) return false;
  return target == nullptr || vm::is_assignable(target, first);
}

bool can_bind(Type* delegate_type, Type* target, Method* method, int32_t flags) {
  if ((flags & (method->is_static() ? contract::bind_instance_only : contract::bind_static_only)) != 0) return false;
  const vm::Signature& invoke = vm::delegate_invoke_method(delegate_type)->signature();
  const vm::Signature& signature = method->signature();
  std::vector<Type*> needed(signature.parameters.begin(), signature.parameters.end());
  if (signature.has_this)
    needed.insert(needed.begin(), method->owner()->is_value_type() ? method->owner()->byref_type() : method->owner());

  if (needed.size() == invoke.parameters.size() + 1) {
    if (!can_close_over(target, method, flags)) return false;
    needed.erase(needed.begin());
  } else if (needed.size() != invoke.parameters.size() || target != nullptr ||
             (flags & contract::bind_closed_only) != 0) {
    return false;
  }
  for (size_t i = 0; i < needed.size(); ++i) {
    if (!passes_as(invoke.parameters[i], needed[i], flags)) return false;
  }
  return passes_as(signature.return_type, invoke.return_type, flags);
}

std::optional<vm::DelegateBinding> try_bind(Type* delegate_type, Type* target, Method* method, int32_t flags) {
  if (method->is_generic_definition() || !can_bind(delegate_type, target, method, flags)) return std::nullopt;
  if (method->contains_generic_parameters()) {
    vm::fail(FailureKind::InvalidOperation,
             "Could not execute the method because either the method itself or the containing type is not fully "
             "instantiated.");
  }
  if (target != nullptr && !method->is_static()) method = vm::resolve_virtual(target, method);
  const vm::DelegateBinding binding = vm::choose_binding(delegate_type, method);
  if (method->is_generic() && binding.method_pointer->stub_kind() == vm::StubKind::OpenVirtualDelegate)
    vm::fail(FailureKind::NotSupported);
  return binding;
}

Method* get_multicast_invoke(Type* type) { return vm::delegate_invoke_method(type)->stub(vm::StubKind::Multicast); }

}  // namespace

std::optional<vm::DelegateBinding> bind_to_method(Type* delegate_type, Type* target, Method* method, int32_t flags) {
  if (method->is_generic_definition()) {
    vm::fail(
        FailureKind::Argument,
        "Cannot bind to the target method because its signature is not compatible with that of the delegate type.");
  }
  return try_bind(delegate_type, target, method, flags);
}

std::optional<vm::DelegateBinding> bind_to_name(Type* delegate_type, Type* target, Type* owner, const char* name,
                                                int32_t flags) {
  for (Type* level = owner; level != nullptr; level = level->parent()) {
    for (uint32_t i = 0; i < level->method_count(); ++i) {
      Method* method = level->method_at(i);
      const bool has_name = (flags & contract::bind_ignoring_case) != 0 ? equal_ignoring_case(method->name(), name)
                                                                        : method->name() == name;
      if (!has_name) continue;
      if (const auto binding = try_bind(delegate_type, target, method, flags)) return binding;
    }
  }
  return std::nullopt;
}

NativeList delegate_natives() {
  static const Native natives[] = {
      native<&get_multicast_invoke>("System.Delegate::GetMulticastInvoke/1"),
      native<&vm::delegate_invoke_method>("System.Delegate::GetInvokeMethod/1"),
  };
  return natives;
}

}  // namespace hunch::runtime
