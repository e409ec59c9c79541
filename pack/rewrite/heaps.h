#pragma once

#include <string>
#include <unordered_map>

#include "vm/metadata/byte_writer.h"

namespace hunch::pack {

// One of a module's heaps, holding each item once. Offset 0 is the empty item.
class HeapWriter {
 public:
  HeapWriter() { bytes_.write<uint8_t>(0); }

  uint32_t add_name(std::string_view name) {
    return intern(name, [&] {
      bytes_.append(vm::as_bytes(name));
      bytes_.write<uint8_t>(0);
    });
  }

  uint32_t add_blob(vm::Bytes blob) {
    return intern(vm::as_text(blob), [&] { bytes_.counted(blob); });
  }

  bool is_wide() const { return bytes_.size() > 0xFFFF - 3; }

  std::vector<uint8_t> finish() {
    bytes_.pad_to(4);
    return bytes_.take();
  }

 private:
  uint32_t intern(std::string_view item, const auto& write) {
    if (item.empty()) return 0;
    const auto [entry, is_new] = offsets_.try_emplace(std::string(item), bytes_.size());
    if (is_new) write();
    return entry->second;
  }

  vm::ByteWriter bytes_;
  std::unordered_map<std::string, uint32_t> offsets_;
};

}  // namespace hunch::pack
