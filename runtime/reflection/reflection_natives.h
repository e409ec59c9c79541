#pragma once

#include <vector>

#include "runtime/natives/native.h"

namespace hunch::vm {
class World;
}

namespace hunch::runtime {

// The natives behind types, members, metadata, assemblies and delegates.
std::vector<NativeList> reflection_natives();

// Lets the loader ask AssemblyLoadContext for names that it does not know. Call it once managed code can run.
void install_binder_hooks(vm::World& world);

}  // namespace hunch::runtime
