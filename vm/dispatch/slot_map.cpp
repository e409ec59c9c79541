#include "vm/dispatch/slot_map.h"

#include <algorithm>
#include <optional>

#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/publish.h"
#include "vm/types/method.h"
#include "vm/types/signature_matching.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"
#include "vm/world.h"

namespace hunch::vm {
namespace {

SignatureView signature_in(Type* owner, Token method) {
  Module* module = owner->module();
  return {module, module->metadata().get(column::method_def_signature, method), owner->instantiation()};
}

std::optional<uint32_t> find_overridden_slot(Type* definition, Token method, std::string_view name) {
  for (Type* base = definition->parent(); base != nullptr; base = base->parent()) {
    for (const SlotMap::Entry& entry : slot_map(base->definition()).declared) {
      if (entry.name == name && signatures_match(signature_in(definition, method), signature_in(base, entry.method))) {
        return entry.slot;
      }
    }
  }
  return std::nullopt;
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
  map.declared = definition->context().copy(declared);
  return definition->context().make<SlotMap>(map);
}

}  // namespace

uint32_t SlotMap::slot_of(Token method) const {
  const auto entry = std::ranges::lower_bound(declared, method, {}, &Entry::method);
  if (entry == declared.end() || entry->method != method) fail_bad_image("a method that must be virtual is not");
  return entry->slot;
}

const SlotMap& slot_map(Type* definition) {
  return *lazily(definition->shared()->slots, [&] { return number_slots(definition); });
}

}  // namespace hunch::vm
