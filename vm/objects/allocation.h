#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "gc/allocation_buffer.h"
#include "vm/objects/object.h"

// Making objects. The thread is in managed mode. Each function may collect, and fails with OutOfMemory when the heap
// is full. None runs a constructor or initialises a class.
namespace hunch::vm {

// A zeroed instance of a class, or a zeroed box. It is registered for finalization if its class asks for that.
Object* new_object(Type* type);

// The same for a loaded type, as a leaf. Null if the object needs more than room in the thread's buffer.
Object* try_new_object(Type* type);

// Fails with Overflow if `length` is negative.
Array* new_vector(Type* array_type, intptr_t length);
Array* new_special_vector(Type* array_type, intptr_t length, gc::Placement placement, gc::Contents contents);

// An array of any rank. `lower_bounds` is empty or as long as `lengths`. Neither may point into the heap.
Array* new_array(Type* array_type, std::span<const int32_t> lengths, std::span<const int32_t> lower_bounds = {});

// `length` NUL characters.
String* new_string_of_length(intptr_t length);

// The text must not lie in the heap.
String* new_string(std::u16string_view text);
String* new_string(std::string_view utf8);

// Empty for null.
std::string to_utf8(String* string);

// A shallow copy, as by MemberwiseClone.
Object* clone(Object* original);

// A zeroed object with the type and the length of `original`; an array's bounds are left for the caller to copy.
Object* new_object_like(Object* original);

// The object's class has a finalizer. Does not collect.
void register_for_finalization(Object* object);

}  // namespace hunch::vm
