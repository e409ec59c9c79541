#pragma once

#include <string>
#include <string_view>

// Nearly every program asks for ICU early, which is a few milliseconds of dynamic linking, and many never use it. So
// where it is plain which ICU the class library would find, loading waits for the first use. Like the library that it
// prepares, this belongs to the process.
namespace hunch::vm {

// Call this before binding any of CoreLib's P/Invokes. Returns a function to call in its place, or null. Throws a
// Failure if ICU was promised and cannot be loaded.
const void* prepare_icu_for(std::string_view entry_point, const std::string& framework_directory);

}  // namespace hunch::vm
