#pragma once

#include <array>

#include "base/os_signal_claim.h"

namespace hunch::vm {

// Handles the signals of faults while it lives.
//
// A fault at a null check in managed code becomes a NullReferenceException. Any other fault in managed code is
// reported and ends the process, as does a stack overflow in a world that is not contained. The rest go to the handler
// that was there before, after a report if the fault is in Hunch's own code, or if it is about to end the process in
// the middle of a call into the runtime.
class FaultHandler {
 public:
  FaultHandler();

 private:
  std::array<os::SignalClaim, 5> claims_;
};

}  // namespace hunch::vm
