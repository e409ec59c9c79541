#include "runtime/api/signatures.h"

#include <algorithm>

#include "runtime/api/refusal.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime::api {

std::string signature_text(vm::Method* method) {
  const vm::Signature& signature = method->signature();
  std::string parameters;
  for (vm::Type* type : signature.parameters)
    parameters.append(parameters.empty() ? "" : ", ").append(type->display_name());
  return fmt::format("{}({})", signature.return_type->display_name(), parameters);
}

std::string compact(std::string_view signature) {
  std::string text(signature);
  std::erase(text, ' ');
  return text;
}

bool is_plain(vm::Type* type) {
  if (type->is_primitive() || type->is_pointer() || type->is_function_pointer()) return true;
  if (!type->is_value_type() || type->is_void() || type->is_byref_like() || type->contains_generic_parameters())
    return false;
  // The loader may reorder the fields of a struct that declares no layout.
  const auto fields = type->instance_fields();
  const bool has_layout =
      (type->attributes() & (vm::type_flags::sequential_layout | vm::type_flags::explicit_layout)) != 0;
  return (has_layout || fields.size() <= 1) &&
         std::ranges::all_of(fields, [](vm::Field* field) { return is_plain(field->type()); });
}

void check_storable(vm::Type* type) {
  if (type->contains_generic_parameters()) refuse_argument("{} needs type arguments", type->display_name());
  if (type->is_void() || type->is_byref()) refuse_argument("there are no values of {}", type->display_name());
  if (type->is_byref_like())
    refuse(HUNCH_UNSUPPORTED, "{} is a ref struct, which cannot cross to C", type->display_name());
}

void check_callable(vm::Method* method) {
  if (method->contains_generic_parameters()) refuse_argument("{} needs type arguments", method->display_name());
  if (method->is_constructor() || method->is_class_constructor())
    refuse_argument("{} is a constructor: see hunch_construct", method->display_name());
  if (method->is_static() && method->is_abstract()) refuse_argument("{} is abstract", method->display_name());
}

}  // namespace hunch::runtime::api
