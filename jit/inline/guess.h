#pragma once

#include <cstdint>
#include <string_view>

#include "jit/policy/exit_policy.h"

namespace hunch::vm {
class Method;
class Type;
struct MethodState;
}  // namespace hunch::vm

namespace hunch::jit {

enum class GuessKind : uint8_t { Virtual, Interface, GenericVirtual, Delegate, FunctionPointer, Cast };

// One guard that tier 1 placed, and what became of the call behind it.
struct Guess {
  vm::Method* method;  // Whose IL holds the call site.
  uint32_t il_offset;
  GuessKind kind;
  vm::Method* declaration;  // What the site names. Null for a function pointer or a cast.
  vm::Type* receiver;       // The class that the guard tests for, or null if it tests for a target.
  vm::Method* target;  // Its owner and its instantiation are the context that it is inlined under. Null for a cast.
  float likelihood;
  bool is_inlined;
  std::string_view reason;
  bool is_from_caller;      // It rests on what a caller passes, and not on what the site saw.
  bool is_assumed = false;  // It has no guard, since the loaded classes allow no other target.
  bool exits = false;       // A miss takes a side exit.
  bool is_hoisted = false;  // Its guard has left a loop.
  bool is_awaited = false;  // The call takes its target's outcome, and no task. The next two say what an inlinee keeps.
  bool may_suspend = true;
  bool saves_contexts = true;
};

struct GuessPolicy {
  bool guesses = true;
  // If set, every guard also counts here and fails when the count is odd.
  uint64_t* spoiling_counter = nullptr;
  // If set, guesses that should seldom miss count their misses, and may ask for this method to be compiled again.
  vm::MethodState* revisable = nullptr;
  ExitPolicy exits = ExitPolicy::None;
  // A call whose method has one implementation so far may do without a guard.
  bool assumes = false;
  // Every loop gets exits for its stale guesses, however short.
  bool leaves_any_loop = false;
  // The program has much optimised code already, so calls outside hot loops must save more to be guessed or inlined.
  bool saves_room = false;
};

}  // namespace hunch::jit
