#pragma once

#include <string>

// Nearly every program asks for ICU early, which is a few milliseconds of dynamic linking, and many never use it. So
// CoreLib is told that it is loaded, and loading waits for the first use. Like the library that it prepares, this
// belongs to the process.
namespace hunch::vm {

class Method;

// Call this before binding any of CoreLib's P/Invokes. Returns a function to call in its place, or null. If ICU was
// promised and cannot be loaded, the process fails fast, as CoreLib would have made it.
const void* prepare_icu_for(Method* pinvoke, const std::string& framework_directory);

}  // namespace hunch::vm
