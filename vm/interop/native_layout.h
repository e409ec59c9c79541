#pragma once

#include <cstdint>
#include <vector>

namespace hunch::vm {

class Field;
class Type;

struct NativeField {
  Field* field;
  uint32_t offset;
};

// How the marshaller lays a type out for C. That is not its managed layout if it has a bool, a char, a reference or
// a [MarshalAs] among its fields.
struct NativeLayout {
  uint32_t size = 0;
  uint32_t alignment = 1;
  bool is_blittable = true;  // The managed bytes are the native ones.
  std::vector<NativeField> fields;
};

// Whether it is a primitive, a pointer, or a class or struct with sequential or explicit layout.
bool has_native_layout(Type* type);

// Fails with Argument if the type has no layout, or has a field that cannot be marshalled.
NativeLayout native_layout(Type* type);

}  // namespace hunch::vm
