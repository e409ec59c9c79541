// No table of implementations is ever built. The first call of a method on a class searches the metadata, from the
// class towards Object, and caches that one answer. Most of a class's methods are never asked for.
//
// Every function here but the public ones deals in uninstantiated methods.

#include "vm/dispatch/virtual_dispatch.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "vm/code/unseen_order.h"
#include "vm/dispatch/lookup_table.h"
#include "vm/dispatch/slot_map.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/types/casting.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/signature_matching.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"
#include "vm/world.h"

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

// The body of the first MethodImpl row of `type` whose declaration has that name and `matches`.
Method* find_explicit_override(Type* type, std::string_view name, FunctionRef<bool(Method*)> matches) {
  if (type->shared() == nullptr) return nullptr;
  Module* module = type->module();
  const Metadata& metadata = module->metadata();
  for (const Token row : metadata.find_all(column::method_impl_class, type->token())) {
    const Token declaration = metadata.get(column::method_impl_declaration, row);
    const TextColumn names =
        table_of(declaration) == Table::MethodDef ? column::method_def_name : column::member_ref_name;
    if (!metadata.equals(names, declaration, name)) continue;
    Method* declared = module->resolve_method(declaration, type->generic_context());
    if (!matches(declared)) continue;
    Method* body = module->resolve_method(metadata.get(column::method_impl_body, row), type->generic_context());
    Type* owner = type->find_ancestor(body->owner()->definition());
    if (owner == nullptr) fail_type_load(type, "it overrides a method with one of an unrelated type");
    if (!have_same_shape(body, declared)) fail_type_load(type, "it overrides a method with one of another signature");
    return owner->method_for(body->token());
  }
  return nullptr;
}

Method* find_explicit_implementation(Type* type, Method* declaration) {
  return find_explicit_override(type, declaration->name(), [&](Method* other) { return other == declaration; });
}

// Searches from `receiver` up to `limit`, exclusive, for what replaces `method`.
Method* find_override(Type* receiver, Method* method, Type* limit) {
  const uint32_t slot = method->vtable_slot();
  const auto has_slot = [&](Method* other) { return !other->owner()->is_interface() && other->vtable_slot() == slot; };
  for (Type* level = receiver; level != limit && level != nullptr; level = level->parent()) {
    if (level->is_array()) continue;
    // A body in another slot, as for a covariant return, is itself replaced by whatever overrides it further down.
    if (Method* body = find_explicit_override(level, method->name(), has_slot))
      return find_override(receiver, body, level);
    for (const SlotMap::Entry& entry : slot_map(level->definition()).declared) {
      if (entry.slot == slot) return level->method_for(entry.method);
    }
  }
  return method;
}

Method* find_override(Type* receiver, Method* method) {
  if (!method->is_virtual() || method->is_static()) return method;
  return find_override(receiver, method, method->owner()->parent());
}

// A public virtual method of `open_level` that has the name and signature of `declaration` in `open_interface`.
Token find_public_match(Type* open_level, Type* open_interface, Method* declaration) {
  const Metadata& metadata = open_level->module()->metadata();
  const SignatureView wanted{open_interface->module(), declaration->signature_blob(), open_interface->instantiation()};
  for (const SlotMap::Entry& entry : slot_map(open_level->definition()).declared) {
    if (entry.name != declaration->name()) continue;
    const uint32_t access = metadata.get(column::method_def_flags, entry.method) & member_flags::access_mask;
    const Bytes blob = metadata.get(column::method_def_signature, entry.method);
    if (access == member_flags::is_public &&
        signatures_match(wanted, {open_level->module(), blob, open_level->instantiation()})) {
      return entry.method;
    }
  }
  return 0;
}

// Matches in the terms of the definition, where `M(T)` and `M(int)` differ even if T is int.
Method* find_implicit_implementation(Type* level, Method* declaration) {
  Type* interface = declaration->owner();
  for (Type* open_interface : declared_interfaces(level->definition())) {
    if (open_interface->definition() != interface->definition()) continue;
    if (open_interface->substitute(level->generic_context()) != interface) continue;
    for (Type* open_level = level->definition(); open_level != nullptr; open_level = open_level->parent()) {
      if (const Token match = find_public_match(open_level, open_interface, declaration)) {
        return level->find_ancestor(open_level->definition())->method_for(match);
      }
      // If the parent implements the interface too, its choice stands.
      if (level->parent() != nullptr && std::ranges::count(level->parent()->interfaces(), interface) != 0) break;
    }
  }
  return nullptr;
}

// Tries the same method as `declaration` in each interface of `type` that variance converts to its interface.
Method* search_variants(Type* type, Method* declaration, FunctionRef<Method*(Method*)> search) {
  Type* wanted = declaration->owner();
  if (!wanted->has_variance()) return nullptr;
  for (Type* interface : type->interfaces()) {
    if (interface == wanted || interface->definition() != wanted->definition()) continue;
    if (!is_assignable(interface, wanted)) continue;
    if (Method* found = search(interface->method_for(declaration->token()))) return found;
  }
  return nullptr;
}

bool extends(Method* derived, Method* base) {
  return std::ranges::count(derived->owner()->interfaces(), base->owner()) != 0;
}

// The most specific body that the interfaces of `receiver` give. It is abstract if one of them takes the body away.
Method* find_default_implementation(Type* receiver, Method* declaration) {
  std::vector<Method*> candidates;
  const auto consider = [&](Type* interface) {
    Method* body =
        interface == declaration->owner() ? declaration : find_explicit_implementation(interface, declaration);
    if (body == nullptr || (body == declaration && body->is_abstract())) return;
    if (std::ranges::any_of(candidates, [&](Method* other) { return extends(other, body); })) return;
    std::erase_if(candidates, [&](Method* other) { return extends(body, other); });
    candidates.push_back(body);
  };
  if (receiver->is_interface()) consider(receiver);
  for (Type* interface : receiver->interfaces()) consider(interface);
  if (candidates.size() > 1) {
    fail(FailureKind::AmbiguousImplementation,
         fmt::format("Could not call method '{}' on interface '{}' with type '{}' because there are multiple "
                     "incompatible interface methods overriding this method.",
                     declaration->name(), declaration->owner()->full_name(), receiver->full_name()));
  }
  return candidates.empty() ? nullptr : candidates[0];
}

// The interfaces that a class adds come before those that it inherits.
Method* find_variant_default_implementation(Type* receiver, Method* declaration) {
  for (Type* level = receiver; level != nullptr; level = level->parent()) {
    Method* found = search_variants(level, declaration, [&](Method* variant) {
      Type* parent = level->parent();
      const bool is_inherited = parent != nullptr && std::ranges::count(parent->interfaces(), variant->owner()) != 0;
      return is_inherited ? nullptr : find_default_implementation(receiver, variant);
    });
    if (found != nullptr) return found;
  }
  return nullptr;
}

// SZArrayHelper's generic methods, whose `this` is really the array, implement IList<T> and its kin.
Method* find_vector_implementation(Type* vector, Method* declaration) {
  Type* interface = declaration->owner();
  if (!is_assignable(vector, interface)) return nullptr;
  Type* helper = vector->world().core_type(CoreType::SZArrayHelper);
  return helper->find_method(declaration->name())->instantiate(interface->instantiation());
}

Method* find_interface_implementation(Type* receiver, Method* declaration) {
  if (receiver->is_array()) {
    if (!declaration->owner()->instantiation().empty()) return find_vector_implementation(receiver, declaration);
    receiver = receiver->parent();
  }
  for (Type* level = receiver; level != nullptr && !level->is_interface(); level = level->parent()) {
    const auto search = [&](Method* exact) {
      Method* body = find_explicit_implementation(level, exact);
      return body != nullptr || exact->is_static() ? body : find_implicit_implementation(level, exact);
    };
    Method* found = search(declaration);
    if (found == nullptr) found = search_variants(level, declaration, search);
    if (found != nullptr) return find_override(receiver, found);
  }
  Method* found = find_default_implementation(receiver, declaration);
  return found != nullptr ? found : find_variant_default_implementation(receiver, declaration);
}

Method* require_implementation(Type* receiver, Method* declaration) {
  if (Method* found = find_implementation(receiver, declaration)) return found;
  fail(FailureKind::EntryPointNotFound,
       fmt::format("Method '{}' of '{}' has no implementation in type '{}'.", declaration->name(),
                   declaration->owner()->full_name(), receiver->full_name()));
}

Method* find_entry(Type* receiver, Method* declaration) {
  if (is_decided_by_object(receiver, declaration->owner()) && declaration->is_virtual()) {
    return declaration->stub(StubKind::DynamicInterface);
  }
  Method* target = require_implementation(receiver, declaration);
  return target->owner()->is_value_type() ? target->stub(StubKind::Unboxing) : target;
}

}  // namespace

Method* find_implementation(Type* receiver, Method* declaration) {
  Method* found = find_target(receiver, declaration);
  return found != nullptr && !found->is_abstract() ? found : nullptr;
}

Method* find_target(Type* receiver, Method* declaration) {
  if (!declaration->is_virtual()) return declaration;
  if (receiver->is_type_desc()) return nullptr;
  Method* found = nullptr;
  if (declaration->owner()->is_interface()) {
    found = find_interface_implementation(receiver, declaration->uninstantiated());
  } else if (receiver->find_ancestor(declaration->owner()->definition()) != nullptr) {
    found = find_override(receiver, declaration->uninstantiated());
  }
  return found != nullptr && declaration->is_generic() ? found->instantiate(declaration->instantiation()) : found;
}

Method* resolve_virtual(Type* receiver, Method* declaration) {
  if (!declaration->is_virtual()) return find_entry(receiver, declaration);
  if (declaration->owner()->is_interface() || declaration->is_generic()) {
    if (const auto known = find_in_lookup_table(receiver, declaration)) return reinterpret_cast<Method*>(*known);
    Method* target = find_entry(receiver, declaration);
    add_to_lookup_table(receiver, declaration, declaration->context(), reinterpret_cast<uintptr_t>(target));
    return target;
  }
  receiver->ensure_loaded();
  const uint32_t slot = declaration->vtable_slot();
  Method* target = slot < receiver->vtable_size() ? receiver->vtable[slot].load(std::memory_order_acquire) : nullptr;
  if (target == nullptr) {
    target = find_entry(receiver, declaration);
    go_to_managed_code();
    receiver->vtable[slot].store(target, std::memory_order_release);
  }
  return target;
}

void check_implementations(Type* type) {
  if (type->is_abstract()) return;
  std::vector<Type*> bases(type->interfaces().begin(), type->interfaces().end());
  for (Type* base = type->parent(); base != nullptr; base = base->parent()) bases.push_back(base);
  for (Type* base : bases) {
    for (const SlotMap::Entry& entry : slot_map(base->definition()).declared) {
      if (find_implementation(type, base->method_for(entry.method)) != nullptr) continue;
      fail(FailureKind::TypeLoad,
           fmt::format("Method '{}' in type '{}' from assembly '{}' does not have an implementation.", entry.name,
                       type->full_name(), type->module()->assembly()->identity().full_name()),
           type->full_name());
    }
  }
}

Method* resolve_constrained(Type* constraint, Method* declaration) {
  if (declaration->is_static()) return require_implementation(constraint, declaration);
  if (!constraint->is_value_type()) return nullptr;
  Method* target = find_implementation(constraint, declaration);
  return target != nullptr && target->owner() == constraint ? target : nullptr;
}

}  // namespace hunch::vm
