#pragma once

#include "vm/objects/barriers.h"
#include "vm/types/field.h"
#include "vm/types/literal_names.h"
#include "vm/types/type.h"

// The fields of CoreLib's classes, by name.
namespace hunch::vm {

// From the type pointer.
inline size_t field_offset(Type* owner, LiteralName name) {
  return Object::data_offset + named_field(owner, name)->offset();
}

// The search starts at the object's own class, so that must be one of CoreLib's.
template <typename T>
T& field(Object* object, LiteralName name) {
  return object->at<T>(field_offset(object->type, name));
}

inline void set_field(Object* object, LiteralName name, Object* value) {
  store_reference(&field<Object*>(object, name), value);
}

}  // namespace hunch::vm
