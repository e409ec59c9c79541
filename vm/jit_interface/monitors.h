#pragma once

namespace hunch::vm {

// Leaves of the form bool(Object*), which enter or exit an object's monitor if that is simple.
const void* quick_monitor_entry();
const void* quick_monitor_exit();

}  // namespace hunch::vm
