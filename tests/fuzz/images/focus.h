#pragma once

#include <cstddef>

namespace hunch::testing {

// Where the DOS header has two spare bytes. If they are not zero they hold a MethodDef row, and only that method is
// compiled. The mutator names the method whose IL it changes, which makes those runs many times quicker.
constexpr size_t focus_offset = 0x20;

}  // namespace hunch::testing
