#pragma once

#include <type_traits>
#include <utility>

namespace hunch {

template <typename Signature>
class FunctionRef;

// A borrowed callable, for callbacks that do not outlive the call they are passed to.
template <typename Return, typename... Args>
class FunctionRef<Return(Args...)> {
 public:
  template <typename Callable>
    requires(!std::is_same_v<Callable, FunctionRef>)
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Args... args) -> Return {
          return (*static_cast<const Callable*>(erased))(std::forward<Args>(args)...);
        }) {}

  Return operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Return (*call_)(const void*, Args...);
};

}  // namespace hunch
