#pragma once

#include <atomic>
#include <cstdint>

#include "vm/code/code.h"

namespace hunch::vm {

struct MethodProfile;

// How far a method, or an OSR entry, has come through the tiers. docs/tiering.md has the transitions.
enum class TierState : uint8_t {
  Counting,       // It runs its first code, which is tier 0, or has none yet.
  AddingProbes,   // A caller is compiling it with probes.
  Probing,        // It fills its profile.
  WithoutProbes,  // That compilation failed, so it keeps its first code.
  Portable,       // It runs tier-1 code that assumes nothing of this process, and counts.
  Queued,         // It waits for tier 1. From here on, it is hot.
  Optimizing,
  HandedBack,  // Its tier 1 needs the program's resolvers, which only a caller may run.
  Optimized,
  WithoutTier1,  // That compilation failed, so it keeps the code that it had.
};

// Only the runtime's TierMachine changes one.
struct alignas(4) TierStatus {
  TierState state;
  // How often each of these has had the method compiled again.
  uint8_t stale_guesses;
  uint8_t lost_exits;
  uint8_t failed_assumptions;

  bool is_warm() const { return state != TierState::Counting; }
  bool is_hot() const { return state >= TierState::Queued; }
};

// On-stack replacement: code of the next tier, which takes over a running tier-0 frame at a loop header.
struct OsrEntry {
  std::atomic<const void*> code;  // First, so that this record can be called like a Method. Null until compiled.
  uint32_t il_offset;
  const Code* source;
  OsrEntry* next;
  std::atomic<TierStatus> status;
  std::atomic<bool> is_dropped;  // For a debugger. Frames that run its code go back to tier 0, if they can.
};

// Code from an image, which is ready to run.
struct SavedCode {
  const Code* code = nullptr;
  uint32_t il_size_in_bytes = 0;
  bool is_for_any_program = false;  // It is tier 1, but by the profile of others.
};

// What the runtime has learnt of a method by running it.
struct MethodState {
  Method* method;
  // Tier-0 code counts these down, without atomic operations, and calls the runtime when one goes below zero.
  std::atomic<int32_t> calls_left;
  std::atomic<int32_t> iterations_left;
  std::atomic<uint32_t> heat;  // How often one has.
  std::atomic<TierStatus> status;
  std::atomic<float> instructions_per_call;  // As tier 1 estimated them, or 0.
  std::atomic<bool> has_portable_code;       // Saved, bound or asked for, in tier 1.
  std::atomic<const MethodProfile*> profile;
  std::atomic<const SavedCode*> bound_ahead;  // For its first call to take.
  OsrEntry* osr_entries;                      // Guarded by the TierMachine.

  uint32_t revision() const {
    const TierStatus now = status;
    return now.stale_guesses + now.lost_exits + now.failed_assumptions;
  }
};

}  // namespace hunch::vm
