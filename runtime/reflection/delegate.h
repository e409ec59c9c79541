#pragma once

#include <cstdint>
#include <optional>

#include "vm/dispatch/delegate_binding.h"

// Binding a delegate through reflection. `target` is the class of the object to close over, or null, and `flags` are
// DelegateBindingFlags. The result is empty if no method suits.
namespace hunch::runtime {

std::optional<vm::DelegateBinding> bind_to_method(vm::Type* delegate_type, vm::Type* target, vm::Method* method,
                                                  int32_t flags);
std::optional<vm::DelegateBinding> bind_to_name(vm::Type* delegate_type, vm::Type* target, vm::Type* owner,
                                                const char* name, int32_t flags);

}  // namespace hunch::runtime
