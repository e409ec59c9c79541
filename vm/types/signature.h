#pragma once

#include <span>

#include "vm/metadata/element_type.h"

namespace hunch::vm {

class Type;

using TypeList = std::span<Type* const>;

// What the variables in a signature stand for: `!n` is a class argument and `!!n` a method argument.
struct GenericContext {
  TypeList class_arguments;
  TypeList method_arguments;
};

// The exact types that a method or a function pointer takes and returns.
struct Signature {
  Type* return_type = nullptr;  // System.Void if there is no result.
  TypeList parameters;          // Without `this`, unless the signature spells it out; `has_this` is false then.
  bool has_this = false;
  CallingConvention convention = CallingConvention::Managed;
  bool suppresses_gc_transition = false;  // From a modifier, as in `delegate* unmanaged[SuppressGCTransition]`.

  bool is_unmanaged() const {
    return convention != CallingConvention::Managed && convention != CallingConvention::VarArg;
  }
};

}  // namespace hunch::vm
