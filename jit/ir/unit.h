#pragma once

#include <span>

#include "vm/jit_interface/layouts.h"

namespace hunch::vm {
struct SideExit;
}

namespace hunch::jit {

// What to compile.
struct Unit {
  vm::Method* method;
  vm::Tier tier;
  bool counts = false;  // Ask for the next tier when hot. The method has a state, if so.

  vm::EntryKind entry_kind = vm::EntryKind::Method;
  uint32_t il_offset = 0;
  std::span<const int32_t> variable_offsets;  // In the frame that OSR code or a filter adopts.
  const vm::SideExit* exit = nullptr;         // That a continuation starts at.
};

}  // namespace hunch::jit
