#pragma once

#include <vector>

#include "runtime/natives/native.h"

// The natives that are particular to the CoreLib of .NET 11, each list defined in the file of the same name.
namespace hunch::runtime::net11 {

NativeList app_context_natives();
NativeList async_helpers_natives();
NativeList buffer_natives();
NativeList delegate_natives();
NativeList marshal_natives();
NativeList monitor_natives();
NativeList reflection_natives();
NativeList thread_natives();
NativeList wait_handle_natives();

inline std::vector<NativeList> own_natives() {
  return {app_context_natives(), async_helpers_natives(), buffer_natives(), delegate_natives(),   marshal_natives(),
          monitor_natives(),     reflection_natives(),    thread_natives(), wait_handle_natives()};
}

}  // namespace hunch::runtime::net11
