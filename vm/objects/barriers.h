#pragma once

#include <atomic>
#include <cstddef>
#include <type_traits>

#include "vm/objects/object.h"
#include "vm/threads/thread.h"

// Writing references to memory that may be in the heap. These are leaves: they neither collect nor fail.
namespace hunch::vm {

template <typename T>
void store_reference(T** slot, std::type_identity_t<T>* value) {
  std::atomic_ref(*slot).store(value, std::memory_order_release);
  Thread::current().barrier.record_store(slot, value);
}

// memmove for memory that may hold references: no reference is ever seen half written.
void copy_with_barriers(void* destination, const void* source, size_t size_in_bytes);

}  // namespace hunch::vm
