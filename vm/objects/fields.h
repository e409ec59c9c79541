#pragma once

#include <string_view>

#include "vm/objects/barriers.h"
#include "vm/types/field.h"
#include "vm/types/type.h"

// The fields of CoreLib's classes, by name. Each call searches, so a hot path keeps the offset.
namespace hunch::vm {

// From the type pointer.
inline size_t field_offset(Type* owner, std::string_view name) {
  return Object::data_offset + owner->find_field(name)->offset();
}

// The search starts at the object's own class, so that must be one of CoreLib's.
template <typename T>
T& field(Object* object, std::string_view name) {
  return object->at<T>(field_offset(object->type, name));
}

inline void set_field(Object* object, std::string_view name, Object* value) {
  store_reference(&field<Object*>(object, name), value);
}

}  // namespace hunch::vm
