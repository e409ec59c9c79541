#pragma once

#include <vector>

#include "base/bits.h"
#include "vm/metadata/byte_reader.h"

namespace hunch::vm {

inline Bytes as_bytes(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }
inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// Writes what a ByteReader reads.
class ByteWriter {
 public:
  Bytes bytes() const { return bytes_; }
  uint32_t size() const { return static_cast<uint32_t>(bytes_.size()); }
  std::vector<uint8_t> take() { return std::move(bytes_); }

  void append(Bytes bytes);
  void pad_to(size_t alignment) { bytes_.resize(align_up(bytes_.size(), alignment)); }

  template <typename T>
  void write(const T& value) {
    append({reinterpret_cast<const uint8_t*>(&value), sizeof value});
  }

  template <typename T>
  void overwrite(size_t offset, const T& value) {
    std::memcpy(&bytes_[offset], &value, sizeof value);
  }

  void compressed(uint32_t value);  // Under 2^29.
  void counted(Bytes bytes);        // Their compressed count comes first.
  void type_token(Token token);

 private:
  std::vector<uint8_t> bytes_;
};

}  // namespace hunch::vm
