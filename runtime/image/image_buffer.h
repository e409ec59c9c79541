#pragma once

#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "base/bits.h"
#include "runtime/image/image_format.h"

namespace hunch::runtime {

// A record, or the tables, of an image that is being written.
class ImageBuffer {
 public:
  template <typename Range, typename T = std::remove_const_t<typename Range::value_type>>
  FileSpan<T> add(const Range& items) {
    static_assert(std::has_unique_object_representations_v<T>);
    if (items.empty()) return {};
    pad_to(alignof(T));
    const FileSpan<T> place{static_cast<uint32_t>(bytes.size()), static_cast<uint32_t>(items.size())};
    const auto* start = reinterpret_cast<const uint8_t*>(items.data());
    bytes.insert(bytes.end(), start, start + items.size() * sizeof(T));
    return place;
  }

  template <typename T>
  uint32_t add_one(const T& item) {
    return add(std::span(&item, 1)).offset;
  }

  template <typename T>
  void overwrite(size_t offset, const T& item) {
    static_assert(std::has_unique_object_representations_v<T>);
    std::memcpy(&bytes[offset], &item, sizeof item);
  }

  void pad_to(size_t alignment) { bytes.resize(align_up(bytes.size(), alignment)); }

  std::vector<uint8_t> bytes;
};

}  // namespace hunch::runtime
