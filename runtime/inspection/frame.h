#pragma once

#include "base/function_ref.h"
#include "runtime/inspection/evaluate.h"

namespace hunch::vm {
class Thread;
struct Code;
}  // namespace hunch::vm

namespace hunch::runtime {
class SymbolStore;
}

namespace hunch::runtime::inspection {

// One activation of a method.
struct Frame {
  vm::Method* method;
  uint32_t il_offset;
  const vm::Code* code;
  uintptr_t frame_pointer;
  // The frame pointer that it began with, which on-stack replacement does not change. A caller's is higher.
  uintptr_t position;
  bool is_still = true;  // Its thread cannot return from it, so its variables may be read.

  bool is_optimized() const;
  bool is_of_program() const;  // Rather than of the class library.
  std::string name() const;
};

// Newest first, until `visit` returns false. The thread is stopped or is the caller.
void for_each_activation(const vm::Thread& thread, FunctionRef<bool(const Frame&)> visit);

// Nothing if the frame does not hold its variables. `this` comes first, and the locals follow the arguments.
std::optional<Value> variable_of(const Frame& frame, uint32_t index);

// The variables that the programmer sees there, wherever the compiler has moved them.
Scope scope_of(Workspace& workspace, SymbolStore& symbols, const Frame& frame);

}  // namespace hunch::runtime::inspection
