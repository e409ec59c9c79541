#pragma once

#include <array>
#include <memory>

#include "runtime/cache_folder/descriptor.h"
#include "runtime/debugger/channel.h"

namespace hunch::runtime {

// The process that an adapter debugs, and its connection to the debugger in there.
struct Debuggee {
  // Each takes the arguments of the request of its name, and throws an Error.
  static Debuggee launch(const debugger::Json& arguments);
  static Debuggee attach(const debugger::Json& arguments);

  pid_t id = 0;
  bool is_launched = false;
  Descriptor socket;
  std::array<Descriptor, 2> outputs;  // What a launched one writes to stdout and stderr. They do not block.
};

}  // namespace hunch::runtime
