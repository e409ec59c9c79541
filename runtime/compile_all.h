#pragma once

#include <cstddef>

namespace hunch::vm {
class Assembly;
}

namespace hunch::runtime {

// Loads every type of the assembly and compiles each method that is not generic, in both tiers, without running any.
// Prints a line for each failure and then the totals. Returns the number of failures.
size_t compile_all(vm::Assembly& assembly);

}  // namespace hunch::runtime
