#pragma once

#include <bitset>
#include <cstdint>

#include "vm/metadata/token.h"

// A step point is a place in tier-0 code where a debugger may stop. It tests one byte of the running thread, its cell,
// and calls the debugger if that is armed. A cell follows from the method's token and the offset, so the code needs no
// symbols and no patching, and may be saved. Many points share each cell, and the debugger tells them apart.
namespace hunch::vm {

constexpr uint32_t step_cell_count = 256;

using StepCells = std::bitset<step_cell_count>;

// The points of one loop are near each other, and so have different cells.
constexpr uint32_t step_cell(Token method, uint32_t il_offset) {
  return (row_of(method) * 97 + il_offset) % step_cell_count;
}

}  // namespace hunch::vm
