#pragma once

#include "jit/values/body_builder.h"

namespace hunch::jit {

// The execution and synchronisation contexts that an async method found on its thread. It leaves those there, whether
// it returns, throws or is suspended.
struct Contexts {
  Instruction* thread;
  Instruction* execution;
  Instruction* synchronization;
};

Contexts read_contexts(BodyBuilder& builder);
void restore_contexts(BodyBuilder& builder, const Contexts& found);

}  // namespace hunch::jit
