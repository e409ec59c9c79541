#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "vm/types/type.h"

namespace hunch::vm {

// A type's cache of dispatch and cast results, which machine code probes inline:
//
//   for (offset = lookup_hash(key) & byte_mask; ; offset = (offset + 16) & byte_mask)
//     if the entry at `offset` has this key, use its value; if its key is null, take the slow path
//
// A key is an exact interface method or generic virtual method, and its value the Method* to call; or a Type* to
// cast to, and its value 0 or 1; or a constant name of one of its members (see literal_names.h).
// Entries are added value first, so a reader must load the key with
// acquire order. The table is never full: a larger copy replaces it, and the old one stays readable.
//
// A key is cleared when its context unloads. That may hide the entries after it, which are then added again.
struct LookupTable {
  struct Entry {
    std::atomic<const void*> key;
    std::atomic<uintptr_t> value;
  };

  Entry& entry_at(uint64_t byte_offset) {
    return *reinterpret_cast<Entry*>(reinterpret_cast<char*>(entries) + (byte_offset & byte_mask));
  }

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

// The key under which a boxed enum or primitive says that it can be unboxed as `target`.
constexpr uint8_t unboxing_key_offset = 1;
inline const void* unboxing_key(const Type* target) {
  return reinterpret_cast<const char*>(target) + unboxing_key_offset;
}

inline std::optional<uintptr_t> find_in_lookup_table(const Type* type, const void* key) {
  LookupTable* table = type->lookup_table.load(std::memory_order_acquire);
  for (uint64_t offset = lookup_hash(key);; offset += sizeof(LookupTable::Entry)) {
    const LookupTable::Entry& entry = table->entry_at(offset);
    const void* found = entry.key.load(std::memory_order_acquire);
    if (found == key) return entry.value.load(std::memory_order_relaxed);
    if (found == nullptr) return std::nullopt;
  }
}

uint64_t count_lookup_keys(const Type* type);
void add_to_lookup_table(Type* type, const void* key, LoadContext& key_context, uintptr_t value);

}  // namespace hunch::vm
