#include "vm/types/slot_map.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/publish.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"
#include "vm/types/signature_matching.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

// Without one, no two methods that a class can see have the same signature.
bool has_generic_ancestor(Type* type) {
  while (type != nullptr && type->instantiation().empty()) type = type->parent();
  return type != nullptr;
}

std::optional<uint32_t> find_overridden_slot(Type* definition, Token method, std::string_view name) {
  const SlotDeclaration found =
      find_last_slot(definition->parent(), name, signature_of(definition, method), [](Type*, Token) { return true; });
  return found.entry != nullptr ? std::optional(found.entry->slot) : std::nullopt;
}

bool overrides_finalize(Type* definition, const SlotMap::Entry& entry) {
  if (entry.name != "Finalize" || definition->parent() == nullptr) return false;
  return entry.slot == definition->world().core_type(CoreType::Object)->find_method("Finalize")->vtable_slot();
}

const SlotMap* number_slots(Type* definition) {
  SlotMap map{};
  if (Type* parent = definition->parent()) map = slot_map(parent->definition());

  const Metadata& metadata = definition->module()->metadata();
  std::vector<SlotMap::Entry> declared;
  for (const Token method : definition->shared()->methods) {
    const uint32_t flags = metadata.get(column::method_def_flags, method);
    if ((flags & method_flags::is_virtual) == 0 || (flags & member_flags::is_static) != 0) continue;
    const std::string_view name = metadata.get(column::method_def_name, method);
    const std::optional<uint32_t> inherited =
        (flags & method_flags::new_slot) == 0 ? find_overridden_slot(definition, method, name) : std::nullopt;
    declared.push_back({name, method, inherited ? *inherited : map.slot_count++});
    map.has_finalizer |= overrides_finalize(definition, declared.back());
  }
  map.explicit_overrides = metadata.find_all(column::method_impl_class, definition->token());
  map.declared = definition->context().copy(declared);
  return definition->context().make<SlotMap>(map);
}

}  // namespace

uint32_t SlotMap::slot_of(Token method) const {
  const auto entry = std::ranges::lower_bound(declared, method, {}, &Entry::method);
  if (entry == declared.end() || entry->method != method) fail_bad_image("a method that must be virtual is not");
  return entry->slot;
}

Token SlotMap::method_in(uint32_t slot) const {
  const auto entry = std::ranges::find(declared, slot, &Entry::slot);
  return entry != declared.end() ? entry->method : 0;
}

SlotDeclaration find_last_slot(Type* type, std::string_view name, const SignatureView& signature,
                               FunctionRef<bool(Type*, Token)> accepts) {
  SlotDeclaration last;
  uint32_t lowest = 0;  // Of the slots that could still win.
  for (Type* level = type; level != nullptr; level = level->parent()) {
    const SlotMap& map = slot_map(level->definition());
    if (map.slot_count <= lowest) break;
    for (const SlotMap::Entry& entry : map.declared | std::views::reverse) {
      if (entry.name != name || entry.slot < lowest || !accepts(level, entry.method) ||
          !signatures_match(signature, signature_of(level, entry.method))) {
        continue;
      }
      last = {level, &entry};
      if (!has_generic_ancestor(level)) return last;
      lowest = entry.slot + 1;
    }
  }
  return last;
}

std::atomic<const void*>* make_vtable(LoadContext& context, uint32_t slot_count) {
  const std::span slots = context.array<std::atomic<const void*>>(slot_count);
  const void* stub = context.world().resolve_stub;
  for (std::atomic<const void*>& slot : slots) slot.store(stub, std::memory_order_relaxed);
  return slots.data();
}

const SlotMap& slot_map(Type* definition) {
  return *lazily(definition->shared()->slots, [&] { return number_slots(definition); });
}

}  // namespace hunch::vm
