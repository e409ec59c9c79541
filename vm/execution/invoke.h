#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

namespace hunch::vm {

class Method;
struct Object;

// Calls exactly `method` (no virtual dispatch) from C++. The thread is in managed mode, and a collection may run.
//
// `arguments[i]` is the address of the i-th value, `this` first; for a byref parameter or the `this` of a value
// type it is that byref itself. The return value is stored at `result`, with write barriers. All these addresses
// may point into the heap and follow their objects, but references stored behind them in C++ memory are the
// caller's to root. Throws PendingException if the method throws.
void invoke(Method* method, std::span<void*> arguments, void* result);

// Makes the calling thread's next `invoke` treat an uncaught exception as .NET does an unhandled one: it is reported,
// then the finally blocks run, and then the process aborts, or in a contained world the call returns.
void treat_next_call_as_outermost();

// Runs machine code that takes two words by the managed convention. It leaves any exception pending.
uint64_t enter_managed_code(const void* code, const void* first, const void* second, bool catches = true);

// `invoke` with values in place of addresses. Bit i of `reference_mask` says that `words[i]` is a reference.
uint64_t invoke_with_words(Method* method, std::span<uint64_t> words, uint32_t reference_mask);

// Calls a method whose parameters and result are integers, pointers or references (pointers to Object or to a
// struct derived from it). Byrefs are passed as pointers. It roots the references.
template <typename Return = void, typename... Args>
Return call(Method* method, Args... args) {
  uint64_t words[] = {(uint64_t)args..., 0};
  uint32_t mask = 0;
  [[maybe_unused]] uint32_t index = 0;
  ((mask |= uint32_t{std::is_convertible_v<Args, const Object*>} << index++), ...);
  return (Return)invoke_with_words(method, {words, sizeof...(Args)}, mask);
}

}  // namespace hunch::vm
