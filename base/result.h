#pragma once

#include <optional>
#include <string>
#include <utility>

namespace hunch {

// Why something could not be done, as one line for the user.
struct Error {
  std::string reason;
};

// A value, or the reason there is none.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return value_.has_value(); }
  T& operator*() { return value_.value(); }
  T* operator->() { return &value_.value(); }
  const Error& error() const { return error_; }

 private:
  std::optional<T> value_;
  Error error_;
};

}  // namespace hunch
