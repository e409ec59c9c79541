#pragma once

#include <span>

#include "runtime/image/image_format.h"
#include "vm/metadata/byte_writer.h"

namespace hunch::runtime {

// The bytes of an image that is being written.
class ImageBuffer : public vm::ByteWriter {
 public:
  template <typename Range, typename T = typename Range::value_type>
  FileSpan<T> add(const Range& items) {
    pad_to(alignof(T));
    const FileSpan<T> place{size(), static_cast<uint32_t>(items.size())};
    append({reinterpret_cast<const uint8_t*>(items.data()), items.size() * sizeof(T)});
    return place;
  }

  template <typename T>
  uint32_t add_one(const T& item) {
    return add(std::span(&item, 1)).offset;
  }
};

// The bytes of one that is read. Nothing checks offsets, so it must pass its checksum first.
class ImageView {
 public:
  explicit ImageView(vm::Bytes contents) : contents_(contents) {}

  vm::Bytes contents() const { return contents_; }
  bool has_signature() const {
    return contents_.size() >= sizeof(ImageHeader) && vm::as_text(contents_).starts_with(image_signature);
  }
  const ImageHeader& header() const { return at<ImageHeader>(0); }

  template <typename T>
  const T& at(uint32_t offset) const {
    return *reinterpret_cast<const T*>(contents_.data() + offset);
  }

  template <typename T>
  std::span<const T> operator[](FileSpan<T> place) const {
    return {reinterpret_cast<const T*>(contents_.data() + place.offset), place.count};
  }

 private:
  vm::Bytes contents_;
};

}  // namespace hunch::runtime
