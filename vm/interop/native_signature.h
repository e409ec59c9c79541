#pragma once

#include <optional>
#include <vector>

#include "vm/interop/native_form.h"

namespace hunch::vm {

class Method;
struct Signature;

enum class Direction : bool { ToNative, FromNative };  // Of the call.

struct NativeParameter {
  NativeForm form;  // For a byref, that of what it refers to.
  Token row;        // In the Param table, or 0.
  bool is_byref;
  bool is_in;
  bool is_out;
};

// How a call crosses between managed code and C.
struct NativeSignature {
  Method* method;  // The P/Invoke or the delegate's Invoke; for a function pointer, the caller.
  std::vector<NativeParameter> parameters;
  std::optional<NativeParameter> result;
  bool returns_hresult = false;  // PreserveSig is off: a failure throws, and the result comes through a last pointer.
  std::optional<uint32_t> locale_position;  // [LCIDConversion]: where the current culture goes among the arguments.
  bool sets_last_error = false;
  bool suppresses_gc_transition = false;
};

// These fail with MarshalDirective, or as `native_layout` does, where .NET refuses the signature.
NativeSignature pinvoke_signature(Method* pinvoke);
NativeSignature delegate_signature(Method* invoke, Direction direction);
NativeSignature function_pointer_signature(const Signature& signature, Method* caller);

// Of an [UnmanagedCallersOnly] method. Fails with InvalidProgram if anything in it would need converting.
NativeSignature callers_only_signature(Method* method);

}  // namespace hunch::vm
