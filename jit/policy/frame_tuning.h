#pragma once

#include "jit/policy/tuning.h"

// The JIT's thresholds for buffers, variables and the entry of a frame. tuning.h has the rest, and says what a weight
// is.
namespace hunch::jit::tuning {

// `cpblk` and `initblk` would call C, which costs more than the library's own routines do. This fills eight vectors.
constexpr int64_t max_block_bytes_in_line = 128;

// A `stackalloc` that becomes a slot takes its room even if it never runs, and in every level of a recursion. So a
// method's own must be small, and a caller takes in a callee's only while its buffers and large structs stay small.
constexpr uint32_t max_fixed_stack_bytes = 128;
constexpr uint32_t max_frame_bytes_to_add_buffers = 512;

// While room is ample, a rare call of a callee this small, in IL instructions, is inlined to free a variable that has
// only a few accesses. Each of those may be on the path that the result waits for.
constexpr uint32_t max_size_to_free_warm_variable = 60;
constexpr float warm_slot_weight = 3;

// Rare calls may poll in place of the entry. Each such poll has code and a stack map of its own.
constexpr size_t max_blocks_polled_for_entry = 3;
constexpr float max_weight_polled_for_entry = 0.1F;

}  // namespace hunch::jit::tuning
