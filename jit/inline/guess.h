#pragma once

#include <cstdint>
#include <string_view>

namespace hunch::vm {
class Method;
class Type;
}  // namespace hunch::vm

namespace hunch::jit {

enum class GuessKind : uint8_t { Virtual, Interface, GenericVirtual, Delegate, FunctionPointer };

// One guard that tier 1 placed, and what became of the call behind it.
struct Guess {
  vm::Method* method;  // Whose IL holds the call site.
  uint32_t il_offset;
  GuessKind kind;
  vm::Method* declaration;  // What the site names. Null for a function pointer.
  vm::Type* receiver;       // The class that the guard tests for, or null if it tests for a target.
  vm::Method* target;       // Its owner and its instantiation are the context that it is inlined under.
  float likelihood;
  bool is_inlined;
  std::string_view reason;
};

struct GuessPolicy {
  bool guesses = true;
  // If set, every guard also counts here and fails when the count is odd.
  uint64_t* miss_counter = nullptr;
};

}  // namespace hunch::jit
