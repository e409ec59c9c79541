#pragma once

#include "jit/import/value_builder.h"

namespace hunch::jit {

// Calls the C function at `target`. Values cross as they lie in memory. A call in native mode pins its byrefs, and
// fails by name on an object, which would need a marshaller.
Value call_native(ValueBuilder& builder, const vm::Signature& signature, CallKind kind, Instruction* target,
                  std::span<const Value> arguments);

// The body of a method that is a P/Invoke, or that a native of the runtime implements.
Value call_pinvoke(ValueBuilder& builder, vm::Method* method, std::span<const Value> arguments);

// Calls `method` with the arguments in a vm::CallbackFrame, and leaves its result there.
void call_from_native(ValueBuilder& builder, vm::Method* method, Instruction* frame);

}  // namespace hunch::jit
