#include "gc/contract.h"

#include <algorithm>

#include "base/arena.h"

namespace hunch::gc {

ReferenceMap::ReferenceMap(std::span<const uint32_t> offsets_in_bytes, Arena& arena) {
  if (offsets_in_bytes.empty()) return;
  if (offsets_in_bytes.back() / 8 < 63) {
    word_ = 1;
    for (const uint32_t offset : offsets_in_bytes) word_ |= uint64_t{2} << (offset / 8);
    return;
  }
  const std::span<uint32_t> list = arena.array<uint32_t>(offsets_in_bytes.size() + 1);
  list[0] = static_cast<uint32_t>(offsets_in_bytes.size());
  std::copy(offsets_in_bytes.begin(), offsets_in_bytes.end(), list.begin() + 1);
  word_ = reinterpret_cast<uint64_t>(list.data());
}

}  // namespace hunch::gc
