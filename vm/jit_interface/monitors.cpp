#include "vm/jit_interface/monitors.h"

#include "vm/exceptions/guarded.h"
#include "vm/managed_threads/monitor.h"

namespace hunch::vm {

const void* quick_monitor_entry() { return leaf_address<MonitorTable::try_enter>(); }
const void* quick_monitor_exit() { return leaf_address<MonitorTable::try_exit>(); }

}  // namespace hunch::vm
