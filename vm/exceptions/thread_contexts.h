#pragma once

#include "vm/objects/root.h"

namespace hunch::vm {

// The calling thread's execution and synchronisation contexts, as they are at a throw.
//
// An exception that leaves an async method puts back the contexts that the method found. Tier 1 does not save those for
// a method that cannot change them. But filters run before the method is left, and they can.
class ContextsAtThrow {
 public:
  ContextsAtThrow();

  void restore() const;

 private:
  Root<> thread_;  // Null if no async method can be running.
  Root<> execution_;
  Root<> synchronization_;
};

}  // namespace hunch::vm
