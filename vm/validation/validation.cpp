#include "vm/validation/validation.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "vm/loader/class_library.h"
#include "vm/loader/module.h"
#include "vm/types/constraints.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type_definition.h"
#include "vm/validation/access.h"
#include "vm/validation/definition_rules.h"
#include "vm/validation/generic_rules.h"
#include "vm/validation/override_rules.h"

namespace hunch::vm {
namespace {

void mark_validated(Type* type) { type->auxiliary_data->flags.fetch_or(validated_flag, std::memory_order_relaxed); }

std::vector<Method*> generic_methods(Type* definition) {
  const Metadata& metadata = definition->module()->metadata();
  std::vector<Method*> methods;
  for (const Token method : definition->shared()->methods) {
    if ((ByteReader(metadata.get(column::method_def_signature, method)).peek() & signature_flags::generic) != 0)
      methods.push_back(definition->method_for(method));
  }
  return methods;
}

// Types may be made of each other, so none counts as valid until all that it leads to has passed.
class Validator {
 public:
  void run(Type* root) {
    require(root);
    for (size_t i = 0; i < types_.size(); ++i) check(types_[i]);  // NOLINT(modernize-loop-convert): it grows.
    std::ranges::for_each(types_, mark_validated);
  }

 private:
  void require(Type* type) {
    constexpr size_t max_searched = 32;
    if (is_validated(type)) return;
    if (index_.empty() && types_.size() > max_searched) index_.insert(types_.begin(), types_.end());
    if (index_.empty() ? std::ranges::count(types_, type) == 0 : index_.insert(type).second) types_.push_back(type);
  }

  void check(Type* type) {
    if (type->element() != nullptr) {
      require(type->element());
    } else if (type->definition() != type) {
      check_instantiation(type);
    } else if (type->shared() != nullptr && !is_of_class_library(*type->module())) {
      check_definition(type);
    }
  }

  // An open type's variables may have bounds that only its user's context explains, so its user checks the constraints.
  void check_instantiation(Type* type) {
    require(type->definition());
    for (Type* argument : type->instantiation()) require(argument);
    if (type->contains_generic_parameters()) return;
    check_constraints(type);
    if (is_of_class_library(*type->module())) return;
    check_interfaces_stay_distinct(type);
    if (type->parent() != nullptr) require(type->parent());
  }

  void check_definition(Type* definition) {
    check_kind(definition);
    check_methods(definition);
    check_generic_definition(definition);
    definition->ensure_loaded();
    if (definition->parent() != nullptr) use_base(definition, definition->parent());
    for (Type* interface : listed_interfaces(definition)) use_base(definition, interface);
    for (Field& field : definition->fields()) check_field(field);
    for (Type* parameter : definition->instantiation()) use_bounds(definition, parameter);
    for (Method* method : generic_methods(definition)) {
      check_generic_method(method);
      for (Type* parameter : method->instantiation()) use_bounds(definition, parameter);
    }
    check_overrides(definition);
  }

  void check_field(Field& field) {
    if (field.is_literal()) return;
    Type* owner = field.owner();
    const ElementType code = peek_field_type(field.signature_blob());
    if (field.is_static() &&
        (code == ElementType::ByRef || (code == ElementType::ValueType && field.type()->is_byref_like()))) {
      fail_type_load(owner, fmt::format("its static field '{}' is a byref or is byref-like", field.name()));
    }
    if (code != ElementType::ValueType) return;
    if (field.type()->is_enum()) return require(field.type());
    use(owner, field.type());
  }

  void use_bounds(Type* definition, Type* parameter) {
    for (Type* bound : constraints_of(parameter)) {
      check_access(definition, bound);
      require(bound);
    }
  }

  void use_base(Type* definition, Type* base) {
    if (base->is_generic_definition()) fail_type_load(definition, "a base type lacks its generic arguments");
    use(definition, base);
  }

  void use(Type* definition, Type* part) {
    check_access(definition, part);
    check_open_constraints(part);
    require(part);
  }

  static void check_access(Type* definition, Type* part) {
    if (!AccessRights(definition).allow(part))
      fail_type_load(definition, fmt::format("it may not access '{}'", part->full_name()));
  }

  static void check_open_constraints(Type* type) {
    while (type->element() != nullptr) type = type->element();
    if (!type->contains_generic_parameters() || type->definition() == type) return;
    check_constraints(type);
    std::ranges::for_each(type->instantiation(), check_open_constraints);
  }

  std::vector<Type*> types_;
  std::unordered_set<Type*> index_;  // Empty while they are few.
};

}  // namespace

void validate(Type* type) {
  if (is_validated(type)) return;
  const bool is_plain_definition = type->definition() == type && type->shared() != nullptr;
  if (is_plain_definition && is_of_class_library(*type->module())) return mark_validated(type);
  Validator().run(type);
}

}  // namespace hunch::vm
