#pragma once

#include <vector>

#include "vm/jit_interface/layouts.h"

namespace hunch::jit {

// One register or stack word of a C call.
struct NativeWord {
  uint32_t argument;
  vm::Piece piece;  // Which bytes of that argument it holds. It may reach past the end of a struct, to a multiple of 8.
  bool is_on_stack;
  bool is_address = false;  // It holds instead the address of a copy of the whole argument.
  uint32_t gap_words = 0;   // Unused stack words that come first, to align the argument.
};

struct NativeCallPlan {
  std::vector<NativeWord> words;  // In order.
  std::vector<vm::Piece> result;  // In registers.
  bool returns_through_pointer;   // See Machine::result_pointer.
};

// Native calls move only the low word of a float register. Nor does .NET on x64 pass such a struct as C does.
[[noreturn]] inline void refuse_vector_struct() {
  vm::fail(vm::FailureKind::MarshalDirective,
           "A struct that C passes in 128-bit vector registers cannot be marshaled by value.");
}

// Each architecture defines this for the platform's C convention. `result` is null for void.
NativeCallPlan plan_native_call(std::span<const vm::ValueLayout* const> arguments, const vm::ValueLayout* result);

}  // namespace hunch::jit
