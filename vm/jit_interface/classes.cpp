#include "vm/jit_interface/classes.h"

#include "vm/dispatch/virtual_dispatch.h"
#include "vm/failure.h"
#include "vm/jit_interface/premises.h"
#include "vm/objects/object.h"
#include "vm/types/casting.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

// The code asks again when it runs, and throws then.
template <typename Ask>
auto unless_it_fails(const Ask& ask) -> decltype(ask()) {
  try {
    return ask();
  } catch (const Failure&) {
    return {};
  }
}

}  // namespace

ClassTraits traits_of(const Type* type) {
  note_question(Question::Traits, type);
  return {.is_object = type->is(CoreType::Object),
          .is_string = type->is_string(),
          .is_delegate = type->is_delegate(),
          .has_no_subtypes = type->is_sealed() && !type->is_array() && !type->has_variance() && !type->is_nullable(),
          .array_element = type->is_array() ? type->element() : nullptr};
}

InstanceShape shape_of(Type* type) {
  type->ensure_loaded();
  return {type->flags, type->base_size, type->component_size(), type->field_bytes(), type->has_finalizer()};
}

bool is_loaded(const Type* type) {
  note_unrepeatable();
  return type->is_loaded();
}

std::optional<bool> passes_cast(Type* type, Type* target) {
  note_question(Question::PassesCast, type, target);
  return unless_it_fails(
      [&] { return is_decided_by_object(type, target) ? std::nullopt : std::optional(is_instance_of(type, target)); });
}

std::optional<bool> passes_unbox(Type* type, Type* target) {
  note_question(Question::PassesUnbox, type, target);
  return unless_it_fails([&] { return std::optional(can_unbox(type, target)); });
}

// Behind a cast that will fail, the receiver may be of any class.
Method* virtual_target(Type* receiver, Method* declaration) {
  note_question(Question::VirtualTarget, receiver, declaration);
  return unless_it_fails(
      [&] { return is_assignable(receiver, declaration->owner()) ? resolve_virtual(receiver, declaration) : nullptr; });
}

std::optional<Scalar> result_scalar(Method* method) {
  const ValueLayout* result = result_layout(method->signature().return_type);
  return result != nullptr && !result->is_struct ? std::optional(result->pieces[0].scalar) : std::nullopt;
}

Type* class_of_frozen(int64_t object) { return reinterpret_cast<const Object*>(object)->type; }
std::u16string_view text_of_frozen(int64_t string) { return reinterpret_cast<String*>(string)->view(); }

std::string display_name(Type* type) { return type->display_name(); }
std::string display_name(Method* method) { return method->display_name(); }
std::string display_name(const Field* field) {
  return field->owner()->display_name() + '.' + std::string(field->name());
}

}  // namespace hunch::vm
