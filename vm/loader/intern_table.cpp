#include "vm/loader/intern_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hunch::vm {

uint64_t hash_construction(const void* head, uint64_t tag, std::span<Type* const> types) {
  const uint64_t seed = reinterpret_cast<uintptr_t>(head) ^ tag << 48;
  return XXH3_64bits_withSeed(types.data(), types.size_bytes(), seed);
}

uint64_t hash_name(std::string_view name) { return XXH3_64bits(name.data(), name.size()); }

}  // namespace hunch::vm
