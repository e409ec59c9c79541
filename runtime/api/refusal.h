#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "runtime/include/hunch.h"

namespace hunch::runtime::api {

// Why a function of the C API will not do what it was asked. It is thrown, and caught at the boundary.
struct Refusal {
  HunchStatus status;
  std::string message;
};

template <typename... Args>
[[noreturn]] void refuse(HunchStatus status, fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal{status, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
[[noreturn]] void refuse_argument(fmt::format_string<Args...> format, Args&&... args) {
  refuse(HUNCH_BAD_ARGUMENT, format, std::forward<Args>(args)...);
}

template <typename T>
T* require(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_argument("`{}` is NULL", name);
  return pointer;
}

}  // namespace hunch::runtime::api
