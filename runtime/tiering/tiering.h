#pragma once

#include "runtime/options.h"

namespace hunch::vm {
class World;
}

namespace hunch::runtime {

// Decides when each method is compiled, and in which tier.
class Tiering {
 public:
  // Sets `world.compile_stub` and `world.code`, and installs the fault handlers. CoreLib is not loaded yet.
  Tiering(vm::World& world, const Options& options);
  Tiering(const Tiering&) = delete;
  Tiering& operator=(const Tiering&) = delete;
  ~Tiering();

  // Stops compiling in the background, and prints the statistics if they were asked for.
  void finish();
};

}  // namespace hunch::runtime
