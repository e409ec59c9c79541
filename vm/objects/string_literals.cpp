#include "vm/objects/string_literals.h"

#include <algorithm>

#include "gc/annex_table.h"
#include "gc/heap.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/objects/frozen.h"
#include "vm/objects/root.h"
#include "vm/types/type.h"

namespace hunch::vm {

StringLiteral string_literal(LoadContext& user, std::u16string_view text) {
  return user.world().interned_strings->literal(text, user);
}

StringLiteral InternedStrings::literal(std::u16string_view text, LoadContext& user) {
  Type* type = world_.core_type(CoreType::String);
  type->ensure_loaded();

  const std::lock_guard lock(mutex_);
  if (const auto known = table_.find(text); known != table_.end()) {
    hold(known->second.frozen, user);
    return known->second;
  }
  const size_t size = type->base_size + text.size() * sizeof(char16_t);
  void* memory = user.is_collectible() ? allocate_mortal(size) : arena_.allocate(size);
  auto* string = static_cast<String*>(make_frozen_object(memory, type));
  string->length = static_cast<int32_t>(text.size());
  std::copy(text.begin(), text.end(), string->chars());
  hold(string, user);
  return table_[string->view()] = {string, nullptr};
}

void* InternedStrings::allocate_mortal(size_t size_in_bytes) {
  auto literal = std::make_unique<MortalLiteral>();
  literal->memory.resize(align_up(size_in_bytes, sizeof(uint64_t)) / sizeof(uint64_t));
  void* memory = literal->memory.data();
  world_.heap->annexes().add(*literal, memory, size_in_bytes);
  mortals_[make_frozen_object(memory, nullptr)] = std::move(literal);
  return memory;
}

void InternedStrings::hold(const Object* string, LoadContext& user) {
  const auto found = mortals_.find(string);
  if (found == mortals_.end() || !found->second->users.insert(&user).second) return;
  MortalLiteral* literal = found->second.get();
  ++literal->holds;
  user.on_unload([this, literal, &user] {
    const std::lock_guard lock(mutex_);
    literal->users.erase(&user);
    --literal->holds;
  });
}

void InternedStrings::free_unreached() {
  const std::lock_guard lock(mutex_);
  std::erase_if(mortals_, [&](const auto& entry) {
    MortalLiteral& literal = *entry.second;
    // A thread in native mode may have taken hold of it during the trace.
    if (literal.is_reached || literal.holds != 0) return false;
    table_.erase(static_cast<String*>(const_cast<Object*>(entry.first))->view());
    world_.heap->annexes().remove(literal.memory.data());
    return true;
  });
}

String* InternedStrings::intern(String* string) {
  const Pin stays(string);
  if (String* known = find(string)) return known;
  Object** cell = world_.default_context().allocate_root();
  *cell = string;
  const StringLiteral added = add(string->view(), cell);
  if (added.cell != cell) *cell = nullptr;  // Another thread was first.
  return added.get();
}

String* InternedStrings::find(String* string) {
  const Pin stays(string);
  const std::optional<StringLiteral> known = look_up(string->view());
  return known ? known->get() : nullptr;
}

std::optional<StringLiteral> InternedStrings::look_up(std::u16string_view text) {
  const NativeScope may_take_long;
  const std::lock_guard lock(mutex_);
  const auto known = table_.find(text);
  if (known == table_.end()) return std::nullopt;
  hold(known->second.frozen, world_.default_context());
  return known->second;
}

StringLiteral InternedStrings::add(std::u16string_view text, Object** cell) {
  const NativeScope may_take_long;
  const std::lock_guard lock(mutex_);
  // The string will move, so the key is a copy.
  const std::span<char16_t> key = arena_.copy(text);
  const StringLiteral entry = table_.try_emplace({key.data(), key.size()}, nullptr, cell).first->second;
  hold(entry.frozen, world_.default_context());
  return entry;
}

}  // namespace hunch::vm
