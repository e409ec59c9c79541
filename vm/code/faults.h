#pragma once

namespace hunch::vm {

// Installs the process's handler for memory faults, once. A fault at a null check in managed code becomes a
// NullReferenceException. A stack overflow, or any other fault in managed code, is reported and ends the process.
// Every other fault goes to the handler that was there before.
void install_fault_handler();

}  // namespace hunch::vm
