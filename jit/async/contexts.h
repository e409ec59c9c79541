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
void restore_changed_contexts(BodyBuilder& builder, const Contexts& found);  // The same, with a test in line.

// Removes the code that restores them from each method which, with all that was inlined into it, cannot change them.
// `starts_midway` says that the graph lacks the start of its own method.
bool drop_context_saves(Graph& graph, bool starts_midway);

}  // namespace hunch::jit
