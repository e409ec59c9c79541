#pragma once

#include <atomic>
#include <cstdint>

#include "vm/code/code.h"

namespace hunch::vm {

struct MethodProfile;

// Code of the next tier, which takes over a running tier-0 frame at a loop header.
struct LoopEntry {
  std::atomic<const void*> code;  // First, so that this record can be called like a Method. Null until compiled.
  uint32_t il_offset;
  const Code* source;
  LoopEntry* next;
  std::atomic<bool> is_handed_back;  // See MethodState.
};

// How far a method has come through the tiers.
struct MethodState {
  Method* method;
  // Tier-0 code counts these down, without atomic operations, and calls the runtime when one goes below zero.
  std::atomic<int32_t> calls_left;
  std::atomic<int32_t> iterations_left;
  std::atomic<Tier> requested_tier;
  std::atomic<uint32_t> heat;                // How often it has asked again while waiting for tier 1.
  std::atomic<uint32_t> revisions;           // How often stale guesses have had it compiled again.
  std::atomic<uint32_t> lost_exits;          // How often side exits have.
  std::atomic<float> instructions_per_call;  // As tier 1 estimated them, or 0.
  std::atomic<bool> awaits_revision;
  std::atomic<bool> is_getting_probes;  // One thread at a time extends `profile`.
  std::atomic<bool> is_handed_back;     // Its tier 1 needs the program's resolvers, which only a caller may run.
  std::atomic<const MethodProfile*> profile;
  LoopEntry* loop_entries;  // Guarded by the tiering lock.

  uint32_t revision() const { return revisions + lost_exits; }
};

}  // namespace hunch::vm
