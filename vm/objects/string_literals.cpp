#include "vm/objects/string_literals.h"

#include <algorithm>

#include "vm/objects/frozen.h"
#include "vm/objects/object_services.h"
#include "vm/types/type.h"
#include "vm/world.h"

namespace hunch::vm {

StringLiteral string_literal(World& world, std::u16string_view text) {
  return world.objects->interned_strings().literal(text);
}

StringLiteral InternedStrings::literal(std::u16string_view text) {
  Type* type = world_.core_type(CoreType::String);
  type->ensure_loaded();

  const std::lock_guard lock(mutex_);
  if (const auto known = table_.find(text); known != table_.end()) return known->second;
  void* memory = arena_.allocate(type->base_size + text.size() * sizeof(char16_t));
  auto* string = static_cast<String*>(make_frozen_object(memory, type));
  string->length = static_cast<int32_t>(text.size());
  std::copy(text.begin(), text.end(), string->chars());
  return table_[string->view()] = {string, nullptr};
}

String* InternedStrings::intern(String* string) {
  const std::lock_guard lock(mutex_);
  if (const auto known = table_.find(string->view()); known != table_.end()) return known->second.get();
  // The string will move, so the key is a copy.
  const std::span<char16_t> key = arena_.copy(string->view());
  Object** cell = world_.allocate_static_root();
  *cell = string;
  table_[{key.data(), key.size()}] = {nullptr, cell};
  return string;
}

String* InternedStrings::find(String* string) {
  const std::lock_guard lock(mutex_);
  const auto known = table_.find(string->view());
  return known != table_.end() ? known->second.get() : nullptr;
}

}  // namespace hunch::vm
