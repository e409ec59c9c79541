// A class fills a slot with a method that matches by name and signature, or with the body of a MethodImpl row. Such a
// body has a slot of its own too, and from then on the two hold the same method: whatever replaces the body at home
// replaces it in the other slot as well. That is how a method with a covariant result overrides its base's.

#include "vm/types/overrides.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <vector>

#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/publish.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/slot_map.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

// What can be compared without loading a type.
bool have_same_shape(Method* a, Method* b) {
  const auto shape = [](Method* method) {
    constexpr uint8_t this_flags = signature_flags::has_this | signature_flags::explicit_this;
    const MethodHeader header = read_method_header(method->signature_blob());
    return std::tuple(header.flags & this_flags, header.generic_count, header.parameter_count);
  };
  return shape(a) == shape(b);
}

TextColumn name_column_of(Token declaration) {
  return table_of(declaration) == Table::MethodDef ? column::method_def_name : column::member_ref_name;
}

// A number type has hundreds of rows, and a search for each of its interfaces' methods.
const uint32_t* hash_overridden_names(Type* definition, TokenRange rows) {
  return lazily(definition->shared()->overridden_names, [&] {
    const Metadata& metadata = definition->module()->metadata();
    std::vector<uint32_t> hashes;
    for (const Token row : rows) {
      const Token declaration = metadata.get(column::method_impl_declaration, row);
      hashes.push_back(static_cast<uint32_t>(hash_name(metadata.get(name_column_of(declaration), declaration))));
    }
    return definition->context().copy(hashes).data();
  });
}

Method* find_explicit_occupant(Type* level, Method* method, uint32_t slot) {
  return find_explicit_override(level, method->name(), [&](Method* other) {
    return !other->owner()->is_interface() && other->vtable_slot() == slot;
  });
}

// What `level` itself puts in `slot`, which is that of `method`; or null.
Method* find_own_occupant(Type* level, Method* method, uint32_t slot) {
  if (Method* body = find_explicit_occupant(level, method, slot)) return body;
  const Token declared = slot_map(level->definition()).method_in(slot);
  return declared != 0 ? level->method_for(declared) : nullptr;
}

// Follows the occupant of `slot` to whatever `level` puts in its place at home, and so on.
Method* follow_home(Type* level, Method* occupant, uint32_t slot) {
  std::vector<Method*> passed;
  while (occupant->vtable_slot() != slot) {
    slot = occupant->vtable_slot();
    Method* next = find_own_occupant(level, occupant, slot);
    if (next == nullptr) break;
    passed.push_back(occupant);
    const auto circle = std::ranges::find(passed, next);
    if (circle != passed.end()) return *std::ranges::min_element(circle, passed.end(), {}, &Method::vtable_slot);
    occupant = next;
  }
  return occupant;
}

// The methods of base classes that `body` overrides through MethodImpl rows, and those that they override in turn.
std::vector<Method*> overridden_by(Method* body) {
  std::vector<Method*> found;
  const auto add_declarations = [&](Method* method) {
    Module* module = method->module();
    const Metadata& metadata = module->metadata();
    for (const Token row : slot_map(method->owner()->definition()).explicit_overrides) {
      if (metadata.get(column::method_impl_body, row) != method->token()) continue;
      Method* declaration =
          module->resolve_method(metadata.get(column::method_impl_declaration, row), method->generic_context());
      if (!declaration->owner()->is_interface() && std::ranges::count(found, declaration) == 0)
        found.push_back(declaration);
    }
  };
  add_declarations(body);
  for (size_t i = 0; i < found.size(); ++i) add_declarations(found[i]);  // NOLINT(modernize-loop-convert): it grows.
  return found;
}

bool preserves_base_overrides(Type* level, Method* declaration, uint32_t slot) {
  for (; level != nullptr; level = level->parent()) {
    const Method* occupant = find_own_occupant(level, declaration, slot);
    if (occupant != nullptr &&
        occupant->has_attribute("System.Runtime.CompilerServices", "PreserveBaseOverridesAttribute")) {
      return true;
    }
  }
  return false;
}

// With [PreserveBaseOverrides], a body that replaces `inherited` in one slot replaces it in the later ones too.
Method* find_preserved_override(Type* level, Method* inherited, uint32_t slot) {
  if (inherited->is_final()) return nullptr;
  for (Method* declaration : overridden_by(inherited)) {
    const uint32_t earlier = declaration->vtable_slot();
    Method* body = earlier < slot ? find_explicit_occupant(level, declaration, earlier) : nullptr;
    if (body != nullptr && preserves_base_overrides(level, declaration, earlier)) return body;
  }
  return nullptr;
}

}  // namespace

Method* find_explicit_override(Type* type, std::string_view name, FunctionRef<bool(Method*)> matches) {
  const TokenRange rows = slot_map(type->definition()).explicit_overrides;
  if (rows.empty()) return nullptr;
  Module* module = type->module();
  const Metadata& metadata = module->metadata();
  const uint32_t* hashes = hash_overridden_names(type->definition(), rows);
  const auto hash = static_cast<uint32_t>(hash_name(name));
  for (const Token row : rows) {
    if (*hashes++ != hash) continue;
    const Token declaration = metadata.get(column::method_impl_declaration, row);
    if (!metadata.equals(name_column_of(declaration), declaration, name)) continue;
    Method* declared = module->resolve_method(declaration, type->generic_context());
    if (!matches(declared)) continue;
    Method* body = module->resolve_method(metadata.get(column::method_impl_body, row), type->generic_context());
    if (body->owner()->definition() != type->definition())
      fail_type_load(type, "it overrides a method with one of another type");
    if (!have_same_shape(body, declared)) fail_type_load(type, "it overrides a method with one of another signature");
    return type->method_for(body->token());
  }
  return nullptr;
}

Method* find_explicit_override(Type* type, Method* declaration) {
  return find_explicit_override(type, declaration->name(), [&](Method* other) { return other == declaration; });
}

Method* find_override(Type* receiver, Method* method) {
  if (!method->is_virtual() || method->is_static()) return method;
  const uint32_t slot = method->vtable_slot();
  std::vector<Type*> heirs;  // The classes below the one that fills the slot last.
  Method* occupant = nullptr;
  for (Type* level = receiver->is_array() ? receiver->parent() : receiver; level != nullptr; level = level->parent()) {
    if (Method* own = find_own_occupant(level, method, slot)) {
      occupant = follow_home(level, own, slot);
      break;
    }
    heirs.push_back(level);
  }
  if (occupant == nullptr) return method;
  for (Type* heir : heirs | std::views::reverse) {
    Method* followed = follow_home(heir, occupant, slot);
    Method* preserved = followed == occupant ? find_preserved_override(heir, occupant, slot) : nullptr;
    occupant = preserved != nullptr ? preserved : followed;
  }
  return occupant;
}

}  // namespace hunch::vm
