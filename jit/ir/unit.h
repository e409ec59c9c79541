#pragma once

#include <span>

#include "vm/jit_interface/layouts.h"

namespace hunch::vm {
struct OsrEntry;
struct SideExit;
}  // namespace hunch::vm

namespace hunch::jit {

// Portable code has relocations and assumes nothing of statics, so another process with the same files can run it.
enum class Portability : uint8_t {
  None,
  WhileRunning,  // This process runs it too.
  AheadOfTime,   // No managed code has run, so what does not load now may load for the program.
};

// What to compile.
struct Unit {
  vm::Method* method;
  vm::Tier tier;
  bool counts = false;  // Ask for the next tier when hot. The method has a state, if so.

  vm::EntryKind entry_kind = vm::EntryKind::Method;
  uint32_t il_offset = 0;
  std::span<const int32_t> variable_offsets;  // In the frame that OSR code or a filter adopts.
  const vm::SideExit* exit = nullptr;         // That a continuation starts at.
  Portability portability = Portability::None;

  // For a debugger.
  bool has_step_points = false;                   // The compiler decides this.
  bool expects_debugger = false;                  // One is attached, or this is a debug build.
  const vm::OsrEntry* droppable_entry = nullptr;  // Tier-1 code goes back to tier 0 once this is dropped.
};

}  // namespace hunch::jit
