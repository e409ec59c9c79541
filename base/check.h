#pragma once

#include <string_view>

namespace hunch {

// Reports a bug in Hunch itself, with the managed stack, and aborts. Bad input never comes here.
[[noreturn]] void fatal(std::string_view message, const char* file = __builtin_FILE(), int line = __builtin_LINE());

}  // namespace hunch

#define HUNCH_CHECK(condition) (__builtin_expect(!!(condition), 1) ? void() : ::hunch::fatal(#condition))

// For checks too costly for an optimised build.
#ifdef NDEBUG
#define HUNCH_DEBUG_CHECK(condition) (void)sizeof(!(condition))
#else
#define HUNCH_DEBUG_CHECK(condition) HUNCH_CHECK(condition)
#endif
