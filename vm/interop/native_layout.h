#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "vm/interop/native_form.h"

namespace hunch::vm {

class Field;
class Method;
class Module;

struct NativeField {
  Field* field;
  uint32_t offset;
  NativeForm form;  // In an inline array, that of each element.
};

// How the marshaller lays a type out for C. That is not its managed layout if it has a bool, a char, a reference or
// a [MarshalAs] among its fields.
struct NativeLayout {
  static constexpr uint64_t max_size = 0x7FFFFFF0;

  uint32_t size = 0;
  uint32_t alignment = 1;
  bool is_blittable = true;                        // The managed bytes are the native ones.
  std::span<const NativeField> fields;             // Inherited ones first.
  std::atomic<Method*>* structure_stub = nullptr;  // Caches its StubKind::Structure.
};

// Whether it is a primitive, a pointer, or a class or struct with sequential or explicit layout.
bool has_native_layout(Type* type);

// Requires `has_native_layout`. Fails with TypeLoad if a field cannot be marshalled. `depth` is that of FormSite.
const NativeLayout& native_layout(Type* type, int depth = 0);

// The [MarshalAs] of a field or a parameter. Empty if it has none.
Bytes marshal_as_blob(Module* module, Token owner);

// The StubKind::Structure of a type that has a native layout, and what it can be told to do. The numbers are CoreLib's.
Method* structure_stub(Type* type);
enum class StructureOperation : uint8_t { ToNative, ToManaged, Destroy };

}  // namespace hunch::vm
