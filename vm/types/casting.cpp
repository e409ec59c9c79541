#include "vm/types/casting.h"

#include <algorithm>

#include "vm/loader/recursion_guard.h"
#include "vm/loader/world.h"
#include "vm/tuning.h"
#include "vm/types/constraints.h"
#include "vm/types/lookup_table.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

// A question that is being answered. With variance an answer can depend on itself, as for
// `class C : IIn<IIn<C>>` cast to `IIn<C>`, or on ever larger questions. Either counts as "no".
struct Question {
  static constexpr uint32_t max_depth = 400;

  Type* from;
  Type* to;
  const Question* outer;
  uint32_t depth = outer != nullptr ? outer->depth + 1 : 0;

  bool is_circular() const {
    for (const Question* other = outer; other != nullptr; other = other->outer) {
      if (other->from == from && other->to == to) return true;
    }
    return depth > max_depth;
  }
};

bool assignable(Type* from, Type* to, const Question* outer);

bool converts_by_reference(Type* from, Type* to, const Question* outer) {
  if (from == to) return true;
  const RecursionGuard guard;
  if (guard.is_too_deep()) fail_too_deep(from, "its variance is circular");
  return is_known_reference_type(from) && assignable(from, to, outer);
}

// Arrays of integers ignore the sign and see through enums, but keep bool and char apart.
ElementType reduced_type(Type* type) {
  switch (const ElementType element = type->underlying_element_type()) {
    case ElementType::U1: return ElementType::I1;
    case ElementType::U2: return ElementType::I2;
    case ElementType::U4: return ElementType::I4;
    case ElementType::U8: return ElementType::I8;
    case ElementType::U: return ElementType::I;
    default: return element;
  }
}

bool elements_are_compatible(Type* from, Type* to, const Question* outer) {
  if (converts_by_reference(from, to, outer)) return true;
  return is_primitive(reduced_type(from)) && reduced_type(from) == reduced_type(to);
}

bool arguments_match(Type* from, Type* to, const Question* outer) {
  const Question question{from, to, outer};
  if (question.is_circular()) return false;

  const TypeList parameters = to->definition()->instantiation();
  for (size_t i = 0; i < parameters.size(); ++i) {
    Type* source = from->instantiation()[i];
    Type* target = to->instantiation()[i];
    if (source == target) continue;
    const uint32_t variance = generic_parameter_attributes(parameters[i]);
    if ((variance & generic_parameter_flags::contravariant) != 0) {
      std::swap(source, target);
    } else if ((variance & generic_parameter_flags::covariant) == 0) {
      return false;
    }
    if (!converts_by_reference(source, target, &question)) return false;
  }
  return true;
}

bool matches_with_variance(Type* from, Type* to, const Question* outer) {
  return from == to ||
         (to->has_variance() && from->definition() == to->definition() && arguments_match(from, to, outer));
}

bool implements(Type* from, Type* interface, const Question* outer) {
  // A vector implements IList<T> and its kin for every T whose vector it can be cast to.
  if (from->is_vector() && !interface->instantiation().empty()) {
    return std::ranges::count(from->interfaces(), interface->definition(), &Type::definition) != 0 &&
           elements_are_compatible(from->element(), interface->instantiation()[0], outer);
  }
  const auto matches = [&](Type* candidate) { return matches_with_variance(candidate, interface, outer); };
  return matches(from) || std::ranges::any_of(from->interfaces(), matches);
}

bool parameter_is_assignable(Type* parameter, Type* to, const Question* outer) {
  if (to->is(CoreType::Object)) return true;
  const bool is_struct = (generic_parameter_attributes(parameter) & generic_parameter_flags::value_type) != 0;
  if (is_struct && to->is(CoreType::ValueType)) return true;
  const Question question{parameter, to, outer};
  const RecursionGuard counts_steps;
  return !question.is_circular() &&
         std::ranges::any_of(constraints_of(parameter), [&](Type* bound) { return assignable(bound, to, &question); });
}

bool assignable(Type* from, Type* to, const Question* outer) {
  if (from == to) return true;
  if (from->is_generic_parameter()) return parameter_is_assignable(from, to, outer);
  if (to->element() != nullptr) {
    const bool same_shape = from->element_type() == to->element_type() || (from->is_vector() && to->is_array());
    return same_shape && from->rank() == to->rank() && elements_are_compatible(from->element(), to->element(), outer);
  }
  if (from->is_type_desc() || to->is_type_desc()) return false;
  if (to->is_interface()) return implements(from, to, outer);
  if (from->is_interface()) return to->is(CoreType::Object);
  for (Type* level = from; level != nullptr; level = level->parent()) {
    if (matches_with_variance(level, to, outer)) return true;
  }
  return false;
}

// What is asked often is soon sampled, and a scan of all types leaves little behind.
bool is_worth_room(const Type* type) {
  static constinit thread_local uint32_t questions = 0;
  return ++questions % tuning::reflected_casts_per_sample == 0 &&
         count_lookup_keys(type) < tuning::most_keys_for_reflection;
}

}  // namespace

bool is_assignable(Type* from, Type* to) { return assignable(from, to, nullptr); }

bool is_instance_of(Type* object_type, Type* target, Remember remember) {
  if (const std::optional<uintptr_t> known = find_in_lookup_table(object_type, target)) return *known != 0;
  const bool answer =
      is_assignable(object_type, target) || (target->is_nullable() && target->instantiation()[0] == object_type);
  if ((remember == Remember::Always || is_worth_room(object_type)) &&
      (answer || !is_decided_by_object(object_type, target)))
    add_to_lookup_table(object_type, target, target->context(), answer ? 1 : 0);
  return answer;
}

bool is_decided_by_object(Type* object_type, Type* target) {
  if (!target->is_interface() || object_type->is_type_desc() || object_type->is_value_type()) return false;
  const auto is_castable = [](Type* interface) {
    return interface->is_named("System.Runtime.InteropServices", "IDynamicInterfaceCastable");
  };
  return std::ranges::any_of(object_type->interfaces(), is_castable) && !is_assignable(object_type, target);
}

bool can_unbox(Type* boxed, Type* target) { return boxed->underlying_type() == target->underlying_type(); }

}  // namespace hunch::vm
