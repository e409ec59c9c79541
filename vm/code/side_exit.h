#pragma once

#include <atomic>
#include <cstdint>
#include <span>

// Deoptimisation. Where tier 1 expects a guard never to miss, or a branch never to be taken, it may leave out what
// follows. The side exit in its place calls a continuation, which runs the rest of the method. The frame that took the
// exit stays, so addresses in it stay good, but stack traces skip it and it handles no exception.
//
// A continuation is compiled when first needed, and lack of memory then throws to the method's caller. In a try block
// or a handler that would skip a finally, so there it is compiled before the code that has the exit is used.
//
// A loop exit leaves nothing out. It is how a running loop drops a stale guess: its continuation guesses again, and it
// is taken only once that is ready, so it cannot fail.
namespace hunch::vm {

class Method;
struct MissCounter;

struct SideExit {
  std::atomic<const void*> code;  // The continuation. First, so that this record can be called like a Method.
  Method* method;                 // The one compiled.
  uint32_t il_offset;             // In the method that has the branch, which may be inlined into `method`.
  uint32_t number;                // Among the exits of `frozen_graph`.
  std::span<const uint8_t> frozen_graph;
  std::atomic<uint32_t>* profile_count;  // It was zero, or there would be no exit here. Null for a loop exit.
  bool is_revisable;                     // It is in the method's own code, and not in OSR code.
  MissCounter* misses;                   // Of the guess, for a loop exit.
  uint32_t depth;                        // How many exits a frame has taken before it.
  std::atomic<uint32_t> times_taken;
};

}  // namespace hunch::vm
