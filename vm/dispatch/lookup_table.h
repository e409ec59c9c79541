#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace hunch::vm {

class LoadContext;
class Type;

// A type's cache of dispatch and cast results, which machine code probes inline:
//
//   for (offset = lookup_hash(key) & byte_mask; ; offset = (offset + 16) & byte_mask)
//     if the entry at `offset` has this key, use its value; if its key is null, take the slow path
//
// A key is an exact interface method or generic virtual method, and its value the Method* to call; or a Type* to
// cast to, and its value 0 or 1. Entries are added value first, so a reader must load the key with
// acquire order. The table is never full: a larger copy replaces it, and the old one stays readable.
//
// A key is cleared when its context unloads. That may hide the entries after it, which are then added again.
struct LookupTable {
  struct Entry {
    std::atomic<const void*> key;
    std::atomic<uintptr_t> value;
  };

  uint64_t byte_mask;  // (capacity - 1) * sizeof(Entry)
  uint64_t count;
  Entry entries[1];  // Really `capacity` of them.
};

constexpr uint64_t lookup_multiplier = 0x9E3779B97F4A7C15;
constexpr int lookup_shift = 33;

inline uint32_t lookup_hash(const void* key) {
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(key) * lookup_multiplier >> lookup_shift);
}

// The table that every type starts with. Nothing is ever added to it.
LookupTable* empty_lookup_table();

std::optional<uintptr_t> find_in_lookup_table(const Type* type, const void* key);
void add_to_lookup_table(Type* type, const void* key, LoadContext& key_context, uintptr_t value);

}  // namespace hunch::vm
