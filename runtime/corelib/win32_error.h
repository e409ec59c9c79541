#pragma once

#include <cerrno>

// A few of CoreLib's natives imitate Win32 functions. Their callers read the "last error" from errno.
namespace hunch::runtime {

enum class Win32Error : int {
  FileNotFound = 2,
  AccessDenied = 5,
  InvalidHandle = 6,
  InvalidParameter = 87,
  OpenFailed = 110,
  InvalidName = 123,
  AlreadyExists = 183,
  VariableNotFound = 203,
  NameTooLong = 206,
  NotOwner = 288,
  TooManyPosts = 298,
};

// Returns FALSE.
inline int fail_with(Win32Error error) {
  errno = static_cast<int>(error);
  return 0;
}

}  // namespace hunch::runtime
