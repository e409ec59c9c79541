#pragma once

#include <mutex>

#include "vm/profile/method_state.h"

// The states of a method's tier are in `vm::TierState`, and every way between them is a row of the table in
// tier_machine.cpp. docs/tiering.md draws it. `Tiering` decides when an event has happened, and does the compiling.
namespace hunch::runtime {

enum class TierEvent : uint8_t {
  BecameWarm,
  ProbesCompiled,  // Brings code.
  ProbesFailed,
  ProbesNeedCaller,
  BecameHot,
  Tier1Started,
  Tier1Compiled,  // Brings code.
  Tier1Failed,
  Tier1NeedsCaller,
  // The rest never happen to an OSR entry.
  PortableCodeCame,  // Brings code.
  GuessesWentStale,
  ExitWasLost,       // One side exit has been taken too often.
  AssumptionFailed,  // A new class has had its tier-1 code patched.
  Invalidated,       // Brings the stub that compiles, or for a debugger tier-0 code.
};

// What goes through the tiers: a whole method, or one of its OSR entries.
struct TierSubject {
  vm::MethodState* method_state;
  vm::OsrEntry* osr_entry = nullptr;

  std::atomic<vm::TierStatus>& status() const { return osr_entry ? osr_entry->status : method_state->status; }
  vm::TierState state() const { return status().load().state; }
};

// Alone changes a TierStatus, and the code of what has one. Any thread may call, in either mode: none waits for long.
class TierMachine {
 public:
  // Makes the transition for `event`, and in the same step sends later calls to `code`. Threads race to report events,
  // so one that has no transition from the present state, or whose guard does not hold, changes nothing.
  //
  // Returns whether the state is now another. That thread alone then does what the new state calls for.
  bool advance(TierSubject subject, TierEvent event, const void* code = nullptr);

  // The entry that takes over from `source` at a loop header. It is made when first asked for.
  vm::OsrEntry& osr_entry(vm::MethodState& state, const vm::Code& source, uint32_t il_offset);

  // Loops that are hot from now on get new entries.
  void drop_osr_entries(vm::MethodState& state);

 private:
  std::mutex mutex_;
};

}  // namespace hunch::runtime
