#pragma once

#include "base/os_signal_claim.h"

namespace hunch::vm {

// Handles memory faults while it lives. A fault at a null check in managed code becomes a NullReferenceException. Any
// other fault in managed code is reported and ends the process, as does a stack overflow in a world that is not
// contained. Every other fault goes to the handler that was there before.
class FaultHandler {
 public:
  FaultHandler();

 private:
  os::SignalClaim claim_;
};

}  // namespace hunch::vm
