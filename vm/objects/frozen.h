#pragma once

#include <cstddef>

#include "vm/objects/object.h"

// A frozen object lives outside the heap. It never moves, and holds no reference into the heap.
namespace hunch::vm {

// Makes an object of `memory`, which is zeroed, 8-aligned and as long as the type's base size.
inline Object* make_frozen_object(void* memory, Type* type) {
  auto* object = reinterpret_cast<Object*>(static_cast<char*>(memory) + gc::header_size);
  object->type = type;
  return object;
}

}  // namespace hunch::vm
