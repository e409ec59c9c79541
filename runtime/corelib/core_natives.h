#pragma once

#include "runtime/natives/native.h"

// The natives that all versions share, outside reflection, each list defined in the file of the same name.
namespace hunch::runtime {

NativeList array_natives();
NativeList buffer_natives();
NativeList com_wrappers_natives();
NativeList debugger_natives();
NativeList environment_natives();
NativeList environment_variable_natives();
NativeList event_pipe_natives();
NativeList exception_natives();
NativeList gc_natives();
NativeList gc_handle_natives();
NativeList gc_report_natives();
NativeList host_policy_natives();
NativeList jit_info_natives();
NativeList marshal_natives();
NativeList math_natives();
NativeList native_library_natives();
NativeList runtime_helpers_natives();
NativeList stack_trace_natives();
NativeList string_natives();
NativeList stub_helpers_natives();
NativeList thread_natives();
NativeList tracing_natives();
NativeList type_mapping_natives();

}  // namespace hunch::runtime
