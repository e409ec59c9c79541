#include "vm/types/lookup_table.h"

#include <algorithm>

#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/threads/unseen_order.h"
#include "vm/tuning.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

using Entry = LookupTable::Entry;

uint64_t capacity_of(const LookupTable* table) { return table->byte_mask / sizeof(Entry) + 1; }

// The caller holds the publication mutex.
void insert(LookupTable* table, const void* key, uintptr_t value) {
  uint64_t offset = lookup_hash(key);
  while (table->entry_at(offset).key.load(std::memory_order_relaxed) != nullptr) offset += sizeof(Entry);
  table->entry_at(offset).value.store(value, std::memory_order_relaxed);
  table->entry_at(offset).key.store(key, std::memory_order_release);
  ++table->count;
}

LookupTable* larger_copy(LookupTable* old, LoadContext& context) {
  const uint64_t capacity = std::max(tuning::first_lookup_capacity, 2 * capacity_of(old));
  void* memory = context.allocate(offsetof(LookupTable, entries) + capacity * sizeof(Entry), sizeof(Entry));
  auto* table = static_cast<LookupTable*>(memory);
  table->byte_mask = (capacity - 1) * sizeof(Entry);
  for (uint64_t offset = 0; offset <= old->byte_mask; offset += sizeof(Entry)) {
    const Entry& entry = old->entry_at(offset);
    if (entry.key != nullptr) insert(table, entry.key, entry.value);
  }
  return table;
}

void remove_from_lookup_table(Type* type, const void* key) {
  const std::lock_guard lock(type->world().publication_mutex);
  LookupTable* table = type->lookup_table.load(std::memory_order_relaxed);
  for (uint64_t offset = 0; offset <= table->byte_mask; offset += sizeof(Entry)) {
    if (table->entry_at(offset).key.load(std::memory_order_relaxed) != key) continue;
    table->entry_at(offset).key.store(nullptr, std::memory_order_relaxed);
    --table->count;
  }
}

}  // namespace

LookupTable* empty_lookup_table() {
  static constinit LookupTable empty{};
  return &empty;
}

uint64_t count_lookup_keys(const Type* type) {
  const std::lock_guard lock(type->world().publication_mutex);
  return type->lookup_table.load(std::memory_order_relaxed)->count;
}

void add_to_lookup_table(Type* type, const void* key, LoadContext& key_context, uintptr_t value) {
  const std::lock_guard lock(type->world().publication_mutex);
  if (find_in_lookup_table(type, key)) return;
  LookupTable* table = type->lookup_table.load(std::memory_order_relaxed);
  // At most half full, so that most keys are found at the first probe.
  if (2 * (table->count + 1) > capacity_of(table)) table = larger_copy(table, type->context());
  go_to_managed_code();
  insert(table, key, value);
  type->lookup_table.store(table, std::memory_order_release);
  key_context.on_unload([type, key] { remove_from_lookup_table(type, key); }, &type->context());
}

}  // namespace hunch::vm
