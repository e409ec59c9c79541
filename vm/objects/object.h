#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "gc/contract.h"

// Managed objects as C++ sees them. A pointer to one is good only until the thread next allocates, calls managed
// code, polls or leaves managed mode; keep it in a Root across any of those.
namespace hunch::vm {

class Type;

// The word before each object.
struct ObjectHeader {
  std::atomic<uint32_t> hash_and_flags;  // See identity_hash.h and gc::finalizer_suppressed_bit.
  std::atomic<uint32_t> lock;            // See monitor.h.
};
static_assert(sizeof(ObjectHeader) == gc::header_size);

struct Object {
  static constexpr size_t data_offset = 8;

  Type* type;

  ObjectHeader& header() { return reinterpret_cast<ObjectHeader*>(this)[-1]; }

  // The first field, or the value in a box.
  uint8_t* data() { return reinterpret_cast<uint8_t*>(this) + data_offset; }

  // The field that lies `offset_in_bytes` past the type pointer. Store references with `store_reference`.
  template <typename T>
  T& at(size_t offset_in_bytes) {
    return *reinterpret_cast<T*>(reinterpret_cast<uint8_t*>(this) + offset_in_bytes);
  }

  const gc::TypeLayout& layout() const { return *reinterpret_cast<const gc::TypeLayout*>(type); }
};

struct String : Object {
  static constexpr size_t length_offset = 8;
  static constexpr size_t chars_offset = 12;
  static constexpr int32_t max_length = 0x3FFFFFDF;

  int32_t length;

  // A NUL follows the last one.
  char16_t* chars() { return &at<char16_t>(chars_offset); }
  std::u16string_view view() { return {chars(), static_cast<size_t>(length)}; }
};

struct Array : Object {
  static constexpr size_t length_offset = 8;
  static constexpr size_t vector_data_offset = 16;
  static constexpr size_t bounds_offset = 16;  // Not in vectors: a length for each dimension, then the lower bounds.
  static constexpr int32_t max_length = 0x7FFFFFC7;

  uint32_t length;  // Over all dimensions.

  size_t element_size() const { return layout().flags & gc::TypeLayout::component_size_mask; }

  // For arrays of any rank.
  template <typename T = uint8_t>
  T* elements() {
    return &at<T>(layout().base_size - gc::header_size);
  }

  template <typename T>
  std::span<T> span() {
    return {elements<T>(), length};
  }
};

}  // namespace hunch::vm
