#pragma once

#include <cstdint>

#include "vm/code/code.h"
#include "vm/code/value_layout.h"
#include "vm/failure.h"
#include "vm/helpers/helpers.h"
#include "vm/limits.h"

// The numbers that machine code and the VM agree on: where things lie in objects, how values travel, and what the slow
// paths are. Nothing here asks the VM anything.
namespace hunch::vm {

// In bytes from an object's address, which is that of its class pointer.
namespace offsets {
constexpr int32_t object_header = -8;
constexpr int32_t object_data = 8;
constexpr int32_t length = 8;  // Of a string or an array.
constexpr int32_t string_chars = 12;
constexpr int32_t vector_data = 16;
constexpr int32_t array_bounds = 16;
constexpr int32_t delegate_target = 8;
constexpr int32_t delegate_method = 24;
constexpr int32_t delegate_open_target = 32;

// In a vm::Thread.
extern const int32_t thread_id;
}  // namespace offsets

constexpr int32_t max_array_length = 0x7FFFFFC7;

// Leaves that machine code calls in place of the C library's, since an image can name only the runtime's own functions.
void move_memory(void* to, const void* from, size_t size_in_bytes);
void fill_memory(void* to, int value, size_t size_in_bytes);

}  // namespace hunch::vm
