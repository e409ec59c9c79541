#pragma once

#include <cstddef>
#include <utility>

#include "jit/codegen/macro_assembler.h"
#include "vm/threads/thread.h"

// A field of the record `Struct` whose address is in the register `base`. Of an array, its first word.
#define HUNCH_FIELD(base, Struct, field) \
  ::hunch::jit::Memory { base, offsetof(Struct, field), std::min<size_t>(sizeof(std::declval<Struct>().field), 8) }

// A field of the thread that runs the code.
#define HUNCH_THREAD_FIELD(field) HUNCH_FIELD(::hunch::jit::machine().thread, ::hunch::vm::Thread, field)
