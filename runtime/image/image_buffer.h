#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "runtime/image/image_format.h"
#include "vm/metadata/byte_writer.h"

namespace hunch::runtime {

// The bytes of an image that is being written. Their front may go to the file while the rest is still to come.
class ImageBuffer {
 public:
  uint32_t size() const { return taken_ + rest_.size(); }

  template <typename Range, typename T = std::remove_const_t<typename Range::value_type>>
  FileSpan<T> add(const Range& items) {
    static_assert(std::has_unique_object_representations_v<T>);
    if (items.empty()) return {};
    rest_.pad_to(alignof(T));
    const FileSpan<T> place{size(), static_cast<uint32_t>(items.size())};
    rest_.append({reinterpret_cast<const uint8_t*>(items.data()), items.size() * sizeof(T)});
    return place;
  }

  template <typename T>
  uint32_t add_one(const T& item) {
    return add(std::span(&item, 1)).offset;
  }

  // Removes the blocks that are full.
  std::vector<uint8_t> take_blocks();

  // Returns all that is left of the file.
  std::vector<uint8_t> finish(const ImageTables& tables);

 private:
  void add_checksums(vm::Bytes blocks);

  vm::ByteWriter rest_;
  uint32_t taken_ = 0;
  std::vector<uint64_t> checksums_;
};

}  // namespace hunch::runtime
