#pragma once

#include <vector>

#include "jit/codegen/native_convention.h"
#include "jit/values/value_builder.h"

// Calls to and from C, by the platform's convention. Nothing here converts a value: that is jit/marshal's job.
namespace hunch::jit {

// A value as C has it.
struct NativeValue {
  const vm::ValueLayout* shape;  // See native_shape.h.
  Instruction* value;            // For a struct, the address of a word slot, which the callee may change.
};

// Frames round each slot up to whole words, so a struct may be read and written in those.
Instruction* add_word_slot(ValueBuilder& builder, const vm::ValueLayout& shape);

// Copies a managed value whose bytes are the native ones, and back.
NativeValue to_native_value(ValueBuilder& builder, vm::Type* type, const Value& value);
Value from_native_value(ValueBuilder& builder, vm::Type* type, Instruction* value);

// Returns the result in the manner of NativeValue, or null if `result` is. A call in native mode pins its byrefs.
Instruction* call_c_function(ValueBuilder& builder, CallKind kind, Instruction* target,
                             std::span<const NativeValue> arguments, const vm::ValueLayout* result);

// The same with managed values, which cross as they lie in memory.
Value call_native(ValueBuilder& builder, const vm::Signature& signature, CallKind kind, Instruction* target,
                  std::span<const Value> arguments);

// A call from C, whose arguments are in a vm::CallbackFrame.
class IncomingCall {
 public:
  IncomingCall(ValueBuilder& builder, Instruction* frame, std::span<const vm::ValueLayout* const> arguments,
               const vm::ValueLayout* result);

  Instruction* argument_address(size_t index) const { return arguments_[index]; }
  Instruction* result_address() const { return result_; }

  // Hands back what is at `result_address`.
  void finish();

 private:
  ValueBuilder& builder_;
  Instruction* const frame_;
  const NativeCallPlan plan_;
  std::vector<Instruction*> arguments_;
  Instruction* result_ = nullptr;
};

}  // namespace hunch::jit
