#include "vm/types/substitution.h"

#include <algorithm>
#include <bit>

#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_buffer.h"

namespace hunch::vm {
namespace {

// Arguments may share their parts, so a walk of them can take far more steps than there are types.
constexpr uint32_t max_steps = 100;

uint64_t mix(uint64_t hash, uint64_t word) { return (std::rotl(hash, 29) ^ word) * 0x9E3779B97F4A7C15; }

bool have_same_shape(TypeList a, TypeList b) {
  return std::ranges::equal(a, b, [](const Type* x, const Type* y) {
    if (x->is_reference_type() || y->is_reference_type()) return x->is_reference_type() == y->is_reference_type();
    return x->definition() == y->definition() && have_same_shape(x->instantiation(), y->instantiation());
  });
}

class PartSearch {
 public:
  explicit PartSearch(TypeList parts) : parts_(parts) {}

  void visit(const Type* type) {
    if (std::ranges::find(parts_, type) != parts_.end()) {
      has_found_ = true;
    } else if (type->is_function_pointer() || ++steps_ > max_steps) {
      is_in_doubt_ = true;
    } else if (type->element() != nullptr) {
      visit(type->element());
    } else {
      visit(type->instantiation());
    }
  }

  void visit(TypeList types) {
    for (const Type* type : types) visit(type);
  }

  // Another class would have other members.
  void visit_owner(const Type* owner) {
    is_in_doubt_ |= std::ranges::find(parts_, owner) != parts_.end();
    visit(owner);
  }

  std::optional<bool> outcome() const { return is_in_doubt_ ? std::nullopt : std::optional(has_found_); }

 private:
  TypeList parts_;
  uint32_t steps_ = 0;
  bool has_found_ = false;
  bool is_in_doubt_ = false;
};

}  // namespace

std::optional<Variants> Variants::of(const Method* method) {
  const Type* owner = method->owner();
  if (method->kind() != MethodKind::Defined) return std::nullopt;
  Variants variants;
  variants.hash_ = mix(reinterpret_cast<uintptr_t>(owner->definition()), method->token());
  uint32_t steps_left = max_steps;
  const bool is_whole =
      variants.collect(owner->instantiation(), steps_left) && variants.collect(method->instantiation(), steps_left);
  return is_whole && variants.count_ != 0 ? std::optional(variants) : std::nullopt;
}

bool Variants::collect(TypeList arguments, uint32_t& steps_left) {
  for (Type* argument : arguments) {
    if (argument->contains_generic_parameters() || count_ == capacity || steps_left-- == 0) return false;
    const bool is_variant = argument->is_reference_type();
    hash_ = mix(hash_, is_variant ? 0 : reinterpret_cast<uintptr_t>(argument->definition()));
    if (is_variant) {
      types_[count_++] = argument;
    } else if (!collect(argument->instantiation(), steps_left)) {
      return false;
    }
  }
  return true;
}

bool Variants::are_siblings(const Method* a, const Method* b) {
  return a->owner()->definition() == b->owner()->definition() && a->token() == b->token() &&
         have_same_shape(a->owner()->instantiation(), b->owner()->instantiation()) &&
         have_same_shape(a->instantiation(), b->instantiation());
}

std::optional<bool> is_made_of(const Type* type, TypeList parts) {
  PartSearch search(parts);
  search.visit(type);
  return search.outcome();
}

std::optional<bool> is_made_of(const Method* method, TypeList parts) {
  // The target of such a stub is the first method in its slot, whose class no token names.
  if (method->stub_kind() == StubKind::OpenVirtualDelegate) return std::nullopt;
  if (method->stub_target() != nullptr) return is_made_of(method->stub_target(), parts);
  PartSearch search(parts);
  search.visit_owner(method->owner());
  search.visit(method->instantiation());
  return search.outcome();
}

std::optional<bool> is_made_of(const Field* field, TypeList parts) {
  PartSearch search(parts);
  search.visit_owner(field->owner());
  return search.outcome();
}

Substitution::Substitution(TypeList from, TypeList to) {
  known_.reserve(16);
  for (size_t i = 0; i < from.size(); i++) {
    const auto earlier = std::ranges::find(known_, from[i], &Pair::from);
    if (earlier == known_.end()) {
      known_.push_back({from[i], to[i]});
    } else {
      is_consistent_ &= earlier->to == to[i];
    }
  }
}

Type* Substitution::apply(Type* type) {
  if (const auto known = std::ranges::find(known_, type, &Pair::from); known != known_.end()) return known->to;
  if (type->element() == nullptr && type->instantiation().empty()) return type;
  Type* image = rebuild(type);
  known_.push_back({type, image});
  return image;
}

template <typename Generic>
Generic* Substitution::instantiate_like(Generic* generic, TypeList arguments) {
  TypeBuffer buffer;
  const std::span<Type*> images = buffer.take(arguments.size());
  for (size_t i = 0; i < images.size(); i++) images[i] = apply(arguments[i]);
  return generic->instantiate(images);
}

Type* Substitution::rebuild(Type* type) {
  if (type->element() == nullptr) return instantiate_like(type->definition(), type->instantiation());
  Type* element = apply(type->element());
  if (type->is_vector()) return element->vector_type();
  if (type->is_array()) return element->array_type(type->rank());
  return type->is_byref() ? element->byref_type() : element->pointer_type();
}

Method* Substitution::apply(Method* method) {
  if (method->stub_target() != nullptr) return apply(method->stub_target())->stub(method->stub_kind());
  Method* member = apply(method->owner())->method_at(method->owner()->index_of(method));
  return method->is_generic() ? instantiate_like(member, method->instantiation()) : member;
}

Field* Substitution::apply(Field* field) { return apply(field->owner())->field_for(field->token()); }

}  // namespace hunch::vm
