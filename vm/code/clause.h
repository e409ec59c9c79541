#pragma once

#include <cstdint>

namespace hunch::vm {

// What a protected region of machine code does with an exception. A fault clause counts as a finally.
enum class ClauseKind : uint8_t {
  Catch,
  Filter,
  Finally,
  UnsavedContexts,  // Nothing. It is an async method that has not saved its thread's contexts: see thread_contexts.h.
};

}  // namespace hunch::vm
