#pragma once

#include <cstdint>

namespace hunch::vm {

// The codes that spell types in signatures (ECMA-335 II.23.1.16).
enum class ElementType : uint8_t {
  End = 0x00,
  Void,
  Boolean,
  Char,
  I1,
  U1,
  I2,
  U2,
  I4,
  U4,
  I8,
  U8,
  R4,
  R8,
  String,
  Pointer = 0x0F,
  ByRef,
  ValueType,
  Class,
  TypeVariable = 0x13,
  Array,
  GenericInstance,
  TypedByRef,
  I = 0x18,
  U,
  FunctionPointer = 0x1B,
  Object,
  Vector,  // One dimension, counted from zero: T[].
  MethodVariable,
  RequiredModifier,
  OptionalModifier,
  Internal = 0x21,          // Followed by a type handle. Only signatures built at run time have it.
  InternalModifier = 0x22,  // Followed by a "required" byte and a type handle.
  Sentinel = 0x41,
  Pinned = 0x45,
};

// Whether `element` is bool, char, an integer or a floating-point number.
constexpr bool is_primitive(ElementType element) {
  return (element >= ElementType::Boolean && element <= ElementType::R8) || element == ElementType::I ||
         element == ElementType::U;
}

// The low four bits of a method signature's first byte.
enum class CallingConvention : uint8_t { Managed, C, StdCall, ThisCall, FastCall, VarArg, Unmanaged = 9 };

}  // namespace hunch::vm
