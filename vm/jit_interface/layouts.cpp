#include "vm/jit_interface/layouts.h"

#include <cstring>

#include "base/move_bytes.h"
#include "vm/dispatch/delegates.h"
#include "vm/objects/object.h"
#include "vm/threads/thread.h"
#include "vm/threads/unseen_order.h"

namespace hunch::vm {

static_assert(-offsets::object_header == sizeof(ObjectHeader));
static_assert(offsets::object_data == Object::data_offset);
static_assert(offsets::length == Array::length_offset);
static_assert(offsets::length == String::length_offset);
static_assert(offsets::string_chars == String::chars_offset);
static_assert(offsets::vector_data == Array::vector_data_offset);
static_assert(offsets::array_bounds == Array::bounds_offset);
static_assert(offsets::delegate_target == offsetof(Delegate, target));
static_assert(offsets::delegate_method == offsetof(Delegate, method_pointer));
static_assert(offsets::delegate_open_target == offsetof(Delegate, open_target));
static_assert(max_array_length == Array::max_length);

const int32_t offsets::thread_id = offsetof(Thread, id);

void move_memory(void* to, const void* from, size_t size_in_bytes) {
  const CalledByManagedCode called;
  move_bytes(to, from, size_in_bytes);
}

void fill_memory(void* to, int value, size_t size_in_bytes) {
  const CalledByManagedCode called;
  std::memset(to, value, size_in_bytes);
}

}  // namespace hunch::vm
