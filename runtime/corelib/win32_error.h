#pragma once

#include <cerrno>

// A few of CoreLib's natives imitate Win32 functions. Their callers read the "last error" from errno.
namespace hunch::runtime {

enum class Win32Error : int {
  InvalidHandle = 6,
  InvalidParameter = 87,
  VariableNotFound = 203,
  NotOwner = 288,
  TooManyPosts = 298,
};

// Returns FALSE.
inline int fail_with(Win32Error error) {
  errno = static_cast<int>(error);
  return 0;
}

}  // namespace hunch::runtime
