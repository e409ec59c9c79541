#pragma once

#include "jit/regalloc/liveness.h"
#include "jit/regalloc/register_state.h"

namespace hunch::jit {

// Chooses what is in the registers when a block starts. `entries` and `exits` hold, by block id, the first and
// final state of each block that has been allocated, and null for the rest.
//
// A block takes over the state of its likeliest predecessor. A loop's header looks ahead instead: it gives registers to
// what the loop uses, and sends to the frame, once, whatever the loop would push out on every iteration.
RegisterState choose_entry_state(const Block* block, const Liveness& liveness,
                                 std::span<const RegisterState* const> entries,
                                 std::span<const RegisterState* const> exits, RegisterSet usable);

}  // namespace hunch::jit
