// ECMA-335 II.12.2, with .NET's additions for default and static methods. A class's choices are made in the terms of
// its definition, where `M(T)` and `M(int)` differ even if T is int.

#include "vm/types/interface_dispatch.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/casting.h"
#include "vm/types/method.h"
#include "vm/types/overrides.h"
#include "vm/types/signature_matching.h"
#include "vm/types/slot_map.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

enum class Match : uint8_t { Exact, Variant };

bool implements(Type* type, Type* interface) {
  return type != nullptr && std::ranges::count(type->interfaces(), interface) != 0;
}

bool is_public(Type* type, Token method) {
  const uint32_t flags = type->module()->metadata().get(column::method_def_flags, method);
  return (flags & member_flags::access_mask) == member_flags::is_public;
}

Method* find_own_match(Type* definition, Method* declaration) {
  for (const SlotMap::Entry& entry : slot_map(definition).declared) {
    if (entry.name == declaration->name() && is_public(definition, entry.method) &&
        signatures_match(signature_of(declaration), signature_of(definition, entry.method))) {
      return definition->method_for(entry.method);
    }
  }
  return nullptr;
}

Method* find_own_or_inherited_match(Type* definition, Method* declaration) {
  if (Method* own = find_own_match(definition, declaration)) return own;
  const SlotDeclaration found = find_last_slot(definition->parent(), declaration->name(), signature_of(declaration),
                                               [](Type* base, Token method) { return is_public(base, method); });
  return found.owner != nullptr ? found.owner->method_for(found.entry->method) : nullptr;
}

// Whether a class that implements the interface of `declaration` has chosen no method for it.
using IsLeftOpen = bool (*)(Type* parent, Method* declaration);

// A class that inherits the interface can offer only a match of its own, and only if it lists the interface again or
// its parent has made no choice.
Method* find_choice(Type* definition, Method* declaration, IsLeftOpen is_left_open) {
  if (Method* body = find_explicit_override(definition, declaration)) return body;
  Type* interface = declaration->owner();
  Type* parent = definition->parent();
  if (!implements(parent, interface)) return find_own_or_inherited_match(definition, declaration);
  Method* own = find_own_match(definition, declaration);
  if (own == nullptr) return nullptr;
  const bool is_listed = std::ranges::count(listed_interfaces(definition), interface) != 0;
  return is_listed || is_left_open(parent, declaration) ? own : nullptr;
}

// Several interfaces of a definition may become the same one. The first that has an answer counts.
Method* search_level(Type* level, Method* declaration, IsLeftOpen is_left_open) {
  if (declaration->is_static()) return find_explicit_override(level, declaration);
  Type* wanted = declaration->owner();
  for (Type* open : level->definition()->interfaces()) {
    if (open->definition() != wanted->definition() || open->substitute(level->generic_context()) != wanted) continue;
    if (Method* found = find_choice(level->definition(), open->method_for(declaration->token()), is_left_open))
      return level->find_ancestor(found->owner()->definition())->method_for(found->token());
  }
  return nullptr;
}

// An abstract class may leave the choice to its heirs, even where there is a default implementation.
bool is_left_open(Type* parent, Method* declaration) {
  // Which base class made the choice does not matter here, so each may assume that it is the first.
  const auto may_be_open = [](Type* base, Method*) { return base->is_abstract(); };
  if (!parent->is_abstract()) return false;
  for (Type* level = parent; level != nullptr; level = level->parent()) {
    if (search_level(level, declaration, may_be_open) != nullptr) return false;
  }
  return true;
}

bool converts(Type* interface, Type* wanted, Match match) {
  return interface == wanted || (match == Match::Variant && interface->definition() == wanted->definition() &&
                                 is_assignable(interface, wanted));
}

Method* search_classes(Type* receiver, Method* declaration, Match match) {
  Type* wanted = declaration->owner();
  for (Type* level = receiver; level != nullptr && !level->is_interface(); level = level->parent()) {
    if (Method* found = search_level(level, declaration, is_left_open)) return found;
    if (match == Match::Exact || !wanted->has_variance()) continue;
    for (Type* interface : level->interfaces()) {
      if (interface == wanted || !converts(interface, wanted, match)) continue;
      if (Method* found = search_level(level, interface->method_for(declaration->token()), is_left_open)) return found;
    }
  }
  return nullptr;
}

// The most specific bodies that interfaces give a method. One is abstract if its interface takes the body away.
class DefaultBodies {
 public:
  // The interfaces that a class adds come before those that it inherits.
  DefaultBodies(Type* receiver, Method* declaration, Match match) : declaration_(declaration), match_(match) {
    if (receiver->is_interface()) consider(receiver);
    for (Type* level = receiver; level != nullptr; level = level->parent()) {
      const size_t inherited = level->parent() != nullptr ? level->parent()->interfaces().size() : 0;
      for (Type* interface : level->interfaces().subspan(inherited)) consider(interface);
    }
  }

  size_t count() const { return bodies_.size(); }
  Method* first() const { return bodies_.empty() ? nullptr : bodies_[0]; }

 private:
  Method* body_in(Type* interface) const {
    Type* wanted = declaration_->owner();
    if (converts(interface, wanted, match_))
      return declaration_->is_abstract() ? nullptr : interface->method_for(declaration_->token());
    return find_explicit_override(interface, declaration_->name(), [&](Method* other) {
      return other->token() == declaration_->token() && converts(other->owner(), wanted, match_);
    });
  }

  void consider(Type* interface) {
    Method* body = body_in(interface);
    if (body == nullptr) return;
    for (Method*& rival : bodies_) {
      if (match_ == Match::Variant && rival->owner()->definition() == interface->definition()) continue;
      if (is_assignable(interface, rival->owner())) {
        rival = std::exchange(body, nullptr);  // It takes the place of the first that it beats.
      } else if (is_assignable(rival->owner(), interface)) {
        body = nullptr;
      }
    }
    bodies_.push_back(body);
    std::erase(bodies_, nullptr);
  }

  Method* declaration_;
  Match match_;
  std::vector<Method*> bodies_;
};

Method* find_default_implementation(Type* receiver, Method* declaration) {
  const DefaultBodies exact(receiver, declaration, Match::Exact);
  if (exact.count() > 1) {
    fail(FailureKind::AmbiguousImplementation,
         fmt::format("Could not call method '{}' on interface '{}' with type '{}' because there are multiple "
                     "incompatible interface methods overriding this method.",
                     declaration->name(), declaration->owner()->full_name(), receiver->full_name()));
  }
  if (exact.count() == 1 || !declaration->owner()->has_variance()) return exact.first();
  return DefaultBodies(receiver, declaration, Match::Variant).first();
}

// SZArrayHelper's generic methods, whose `this` is really the array, implement IList<T> and its kin.
Method* find_vector_implementation(Type* vector, Method* declaration) {
  Type* interface = declaration->owner();
  if (!is_assignable(vector, interface)) return nullptr;
  Type* helper = vector->world().core_type(CoreType::SZArrayHelper);
  return helper->find_method(declaration->name())->instantiate(interface->instantiation());
}

}  // namespace

Method* find_interface_implementation(Type* receiver, Method* declaration) {
  if (receiver->is_array()) {
    if (!declaration->owner()->instantiation().empty()) return find_vector_implementation(receiver, declaration);
    receiver = receiver->parent();
  }
  Method* found = search_classes(receiver, declaration, Match::Variant);
  return found != nullptr ? find_override(receiver, found) : find_default_implementation(receiver, declaration);
}

Method* find_class_implementation(Type* receiver, Method* declaration) {
  return search_classes(receiver, declaration, declaration->is_static() ? Match::Variant : Match::Exact);
}

bool has_default_implementation(Type* receiver, Method* declaration) {
  return !declaration->is_abstract() || DefaultBodies(receiver, declaration, Match::Variant).count() != 0;
}

}  // namespace hunch::vm
