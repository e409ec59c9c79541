#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/bits.h"
#include "gc/barrier.h"
#include "gc/contract.h"

// Reading objects. Inside the collector an `object` is the address of a type pointer, and its `start` is the address
// of the header before it.
namespace hunch::gc {

using Address = uintptr_t;

inline constexpr size_t kilobyte = size_t{1} << 10;
inline constexpr size_t megabyte = size_t{1} << 20;
inline constexpr size_t gigabyte = size_t{1} << 30;
inline constexpr size_t cache_line_size = 64;
inline constexpr size_t card_size = size_t{1} << card_shift;

// What the stress mode writes over vacated memory. As a pointer it faults; as a length it is negative.
inline constexpr int poison_byte = 0xDA;

struct Range {
  Address start = 0;
  Address end = 0;

  bool operator==(const Range&) const = default;
  size_t size() const { return end - start; }
  bool contains(Address address) const { return address - start < size(); }
};

inline Address* as_slot(Address address) { return reinterpret_cast<Address*>(address); }
inline Address* as_slot(void** pointer) { return reinterpret_cast<Address*>(pointer); }
inline void* as_pointer(Address address) { return reinterpret_cast<void*>(address); }
inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

// For a word that the program or another worker may be writing. An object found there has its type and its length.
[[gnu::always_inline]] inline Address load_word(Address* slot) {
  return std::atomic_ref(*slot).load(std::memory_order_acquire);
}

inline Address& type_word(Address object) { return *as_slot(object); }
inline const TypeLayout& layout_of(Address object) { return *reinterpret_cast<const TypeLayout*>(type_word(object)); }
inline size_t component_count(Address object) { return *reinterpret_cast<const uint32_t*>(object + 8); }
inline uint32_t& header_flags(Address object) { return *reinterpret_cast<uint32_t*>(object - header_size); }

// Header included.
[[gnu::always_inline]] inline size_t size_of(Address object, const TypeLayout& layout) {
  size_t size = layout.base_size;
  if (layout.flags & TypeLayout::has_components) {
    size += component_count(object) * (layout.flags & TypeLayout::component_size_mask);
  }
  return (size + 7) & ~size_t{7};
}

inline size_t size_of(Address object) { return size_of(object, layout_of(object)); }

inline Range extent_of(Address object) { return {object - header_size, object - header_size + size_of(object)}; }

// A moved object's type word is its new address plus this.
inline constexpr Address forwarded_bit = 1;

// The byte that decides which object a byref belongs to. A byref may point just past its object but never at a
// header, so the byte before it always lies in the right one.
inline Address owning_byte(Address byref) { return byref - 1; }

template <typename Visit>
[[gnu::always_inline]] inline void for_each_slot_of_elements(Range elements, const TypeLayout& layout, Visit&& visit) {
  const size_t stride = layout.flags & TypeLayout::component_size_mask;
  if (stride == sizeof(Address)) {
    for (Address element = elements.start; element < elements.end; element += stride) visit(as_slot(element));
    return;
  }
  const ReferenceMap references = layout.references;
  for (Address element = elements.start; element < elements.end; element += stride) {
    references.for_each_offset([&](size_t offset) { visit(as_slot(element + offset)); });
  }
}

inline Range elements_of(Address object, const TypeLayout& layout) {
  const Address first = object + layout.base_size - header_size;
  return {first, first + component_count(object) * (layout.flags & TypeLayout::component_size_mask)};
}

// Calls `visit` with the address of each reference field or element.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_slot(Address object, const TypeLayout& layout, Visit&& visit) {
  if (!(layout.flags & TypeLayout::has_components)) [[likely]] {
    const ReferenceMap references = layout.references;
    references.for_each_offset([&](size_t offset) { visit(as_slot(object + 8 + offset)); });
  } else if (!layout.references.empty()) {
    for_each_slot_of_elements(elements_of(object, layout), layout, visit);
  }
}

inline bool may_reach_annex(const TypeLayout& layout) {
  return layout.flags & (TypeLayout::lies_in_annex | TypeLayout::holds_addresses);
}

// Calls `visit` with the address of each word, references aside, through which the object may reach an annex.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_annex_slot(Address object, const TypeLayout& layout, Visit&& visit) {
  if (!may_reach_annex(layout)) [[likely]]
    return;
  const size_t size = layout.flags & TypeLayout::holds_addresses ? layout.base_size - header_size : sizeof(Address);
  for (size_t offset = 0; offset < size; offset += sizeof(Address)) visit(as_slot(object + offset));
}

// Like `for_each_slot`, but skips the elements of an array that lie wholly outside `window`.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_slot_near(Address object, Range window, Visit&& visit) {
  const TypeLayout& layout = layout_of(object);
  if (layout.references.empty()) return;
  if (!(layout.flags & TypeLayout::has_components)) return for_each_slot(object, layout, visit);

  Range elements = elements_of(object, layout);
  if (window.start > elements.start) {
    const size_t stride = layout.flags & TypeLayout::component_size_mask;
    elements.start += (window.start - elements.start) / stride * stride;
  }
  elements.end = std::min(elements.end, window.end);
  for_each_slot_of_elements(elements, layout, visit);
}

}  // namespace hunch::gc
