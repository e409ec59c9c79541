#pragma once

#include "vm/managed_threads/waitable_table.h"

// What the wait handles of every version share.
namespace hunch::runtime {

std::shared_ptr<vm::Waitable> new_mutex(bool is_owned);

// Null unless the handle is open, and of that kind.
std::shared_ptr<vm::Waitable> find_waitable(intptr_t handle, vm::Waitable::Kind kind);

// Returns Win32's result code. A negative time is infinite.
int32_t wait_for(std::span<const std::shared_ptr<vm::Waitable>> objects, int32_t milliseconds, vm::WaitOptions options);

}  // namespace hunch::runtime
