#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "vm/metadata/token.h"

namespace hunch::vm {

using Bytes = std::span<const uint8_t>;

// Throws a BadImageFormat failure.
[[noreturn]] void fail_bad_image(std::string_view cause);

// A cursor over untrusted bytes. Reading past the end throws a BadImageFormat failure.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool at_end() const { return next_ == end_; }
  const uint8_t* position() const { return next_; }
  Bytes rest() const { return {next_, end_}; }

  Bytes take(size_t count) {
    require(count);
    next_ += count;
    return {next_ - count, count};
  }

  template <typename T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  uint8_t peek() const {
    require(1);
    return *next_;
  }

  uint8_t byte() {
    require(1);
    return *next_++;
  }

  // An unsigned integer of one, two or four bytes (ECMA-335 II.23.2).
  uint32_t compressed() {
    const uint8_t first = byte();
    return first < 0x80 ? first : wide_compressed(first);
  }

  // A compressed count of things that follow, each at least a byte long.
  uint32_t count() {
    const uint32_t value = compressed();
    require(value);
    return value;
  }

  // A string in a custom attribute's arguments, which may be null (ECMA-335 II.23.3).
  std::optional<std::string_view> attribute_text();

  // A TypeDef, TypeRef or TypeSpec token in its compressed form.
  Token type_token();

 private:
  void require(size_t count) const {
    if (count > static_cast<size_t>(end_ - next_)) fail_bad_image("a metadata record is truncated");
  }

  uint32_t wide_compressed(uint8_t first);

  const uint8_t* next_;
  const uint8_t* end_;
};

}  // namespace hunch::vm
