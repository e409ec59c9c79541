#pragma once

#include "jit/values/body_builder.h"

// The marshaller: IR that converts values as a call crosses between managed code and C.
//
// vm/interop decides each value's native form. A Converter knows how to move one form between a managed address and
// a native one, and how to free what the native side holds; it leaves text, memory and handles to CoreLib. The two
// directions of call then differ only in which of those steps they take, and when.
//
// Native memory starts zeroed and freeing a null does nothing, so one clean-up serves wherever an exception struck.
// A signature with nothing to convert gets a bare call.
namespace hunch::jit {

// The body of a P/Invoke.
Value call_pinvoke(BodyBuilder& builder, std::span<const Value> arguments);

// The body of StubKind::NativeFunction. `arguments` start with the delegate.
Value call_native_delegate(ValueBuilder& builder, vm::Method* invoke, std::span<const Value> arguments);

// An unmanaged calli.
Value call_function_pointer(ValueBuilder& builder, const vm::Signature& signature, Instruction* target,
                            std::span<const Value> arguments);

// The body of StubKind::Callback. `delegate_handle` matters only if `target` is a delegate's Invoke.
void call_from_native(ValueBuilder& builder, vm::Method* target, Instruction* frame, Instruction* delegate_handle);

// The body of an extern method that the host supplies, and that of StubKind::HostEntry.
Value call_host_function(BodyBuilder& builder, std::span<const Value> arguments);
void call_from_host(BodyBuilder& builder, vm::Method* target, Instruction* frame);

// The body of StubKind::Structure.
void convert_structure(ValueBuilder& builder, vm::Type* type, std::span<const Value> arguments);

}  // namespace hunch::jit
