#pragma once

#include <string>
#include <string_view>

// Nearly every program loads ICU early, which is a few milliseconds of dynamic linking. Another processor can do that
// while the first methods compile. Like the library that it prepares, this belongs to the process.
namespace hunch::vm {

// Starts a thread that loads the system's ICU, unless there is only one processor. Call it once, before managed code
// runs.
void preload_icu(const std::string& framework_directory);

// If that function of libSystem.Globalization.Native loads ICU, waits for the thread. Returns a function to call in
// its place if its work is done, and otherwise null.
const void* stand_in_for_icu_loader(std::string_view entry_point);

}  // namespace hunch::vm
