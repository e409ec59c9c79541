#pragma once

#include "jit/ir/graph.h"
#include "jit/regalloc/allocation.h"

namespace hunch::jit {

// A stack frame. From the frame pointer down: saved registers, slots that hold references, other slots, spills, any
// memory from StackAllocate, and the next call's stack arguments. Offsets count from the frame pointer.
struct Frame {
  RegisterSet saved_registers;
  int32_t size_in_bytes;  // Below the frame pointer, before any StackAllocate. A multiple of 16.
  int32_t traced_start;   // The prologue clears from here...
  int32_t traced_end;     // ...up to here.
  int32_t spills_start;
  int32_t outgoing_bytes;
  int32_t stack_top_offset;  // Where the stack pointer is kept if StackAllocate moves it, for landing pads. Else 0.
  bool is_needless;          // It would hold nothing, and nothing can walk the stack while the method runs.

  // Of a Spill or an Incoming location.
  int32_t offset_of(Storage location) const {
    constexpr int32_t incoming_start = 16;
    return (location.kind == Storage::Kind::Spill ? spills_start : incoming_start) +
           8 * static_cast<int32_t>(location.index);
  }
};

// Also sets each slot's `frame_offset`.
Frame lay_out_frame(Graph& graph, const Allocation& allocation);

}  // namespace hunch::jit
