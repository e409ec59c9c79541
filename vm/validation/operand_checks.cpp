#include "vm/validation/operand_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/failure.h"
#include "vm/loader/class_library.h"
#include "vm/loader/module.h"
#include "vm/loader/unsafe_accessor.h"
#include "vm/types/constraints.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type_definition.h"
#include "vm/types/type_names.h"
#include "vm/validation/access.h"
#include "vm/validation/code_patchers.h"
#include "vm/validation/validation.h"

namespace hunch::vm {
namespace {

bool is_checked(Method* method) {
  return method->kind() == MethodKind::Defined && !is_of_class_library(*method->module()) &&
         !is_unsafe_accessor(method);
}

std::string list_of(TypeList types, std::string_view separator) {
  std::string text;
  for (Type* type : types) {
    if (!text.empty()) text += separator;
    text += type->is_primitive() ? simple_name(type) : type->full_name();
  }
  return text;
}

// "Owner.Name<T>(Int32, System.String)"
std::string describe(Method* method) {
  const std::string arguments = method->is_generic() ? fmt::format("<{}>", list_of(method->instantiation(), ",")) : "";
  return fmt::format("{}.{}{}({})", method->owner()->full_name(), method->name(), arguments,
                     list_of(method->signature().parameters, ", "));
}

[[noreturn]] void deny(FailureKind kind, Method* user, std::string_view what, std::string_view name) {
  fail(kind, fmt::format("Attempt by method '{}' to access {} '{}' failed.", describe(user), what, name));
}

AccessRights rights_of(Method* user) { return AccessRights(user->owner(), user->generic_context()); }

void validate_signature(Method* method) {
  validate(method->signature().return_type);
  std::ranges::for_each(method->signature().parameters, validate);
}

}  // namespace

OperandChecks::OperandChecks(Method* user) : user_(is_checked(user) ? user : nullptr) {}

void OperandChecks::check_variables() const {
  if (user_ == nullptr) return;
  validate(user_->owner());
  validate_signature(user_);
  for (const LocalVariable& local : user_->body()->locals) {
    check_closed(local.type);
    validate(local.type);
  }
}

void OperandChecks::check_closed(Type* type) const {
  if (type->contains_generic_parameters() && !user_->contains_generic_parameters())
    fail_type_load(type, "it is used without its generic arguments");
}

Type* OperandChecks::named(Type* type) const {
  if (user_ == nullptr) return type;
  if (!type->is_generic_definition()) check_closed(type);
  validate(type);
  return type;
}

Method* OperandChecks::named(Method* method) const {
  if (user_ == nullptr) return method;
  validate(method->owner());
  if (!method->is_generic() || method->contains_generic_parameters()) return method;
  std::ranges::for_each(method->instantiation(), validate);
  check_constraints(method);
  return method;
}

Field* OperandChecks::named(Field* field) const {
  if (user_ != nullptr) validate(field->owner());
  return field;
}

Type* OperandChecks::used(Type* type) const {
  if (user_ == nullptr) return type;
  if (type->is_void() || type->is_byref())
    fail(FailureKind::InvalidProgram,
         fmt::format("Invalid IL: an instruction names the type '{}'.", type->full_name()));
  check_closed(type);
  validate(type);
  return type;
}

Method* OperandChecks::used(Method* method) const {
  if (user_ == nullptr) return method;
  check_closed(method->owner());
  if (method->contains_generic_parameters() && !user_->contains_generic_parameters()) {
    fail(FailureKind::InvalidOperation,
         "Could not execute the method because either the method itself or the containing type is not fully "
         "instantiated.");
  }
  validate_signature(named(method));
  return method;
}

Type* OperandChecks::accessed(Type* type) const {
  if (user_ != nullptr && !rights_of(user_).allow(used(type)))
    deny(FailureKind::TypeAccess, user_, "type", type->full_name());
  return type;
}

Method* OperandChecks::accessed(Method* method, Token token) const {
  if (user_ == nullptr) return method;
  refuse_if_code_patcher(used(method));
  const auto is_allowed = [&](Type* argument) { return rights_of(user_).allow(argument); };
  if (!may_access(method->owner(), method->attributes(), token) ||
      !std::ranges::all_of(method->instantiation(), is_allowed))
    deny(FailureKind::MethodAccess, user_, "method", describe(method));
  return method;
}

Field* OperandChecks::accessed(Field* field, Token token) const {
  if (user_ == nullptr) return field;
  Type* owner = named(field)->owner();
  if (owner != user_->owner()->definition()) check_closed(owner);
  if (field->is_literal())
    fail(FailureKind::MissingField, fmt::format("Field not found: '{}.{}'.", owner->full_name(), field->name()));
  if (!may_access(owner, field->attributes(), token))
    deny(FailureKind::FieldAccess, user_, "field", fmt::format("{}.{}", owner->full_name(), field->name()));
  return field;
}

// A reference may name a member through an heir of its owner, and then counts as one to a member of that heir.
bool OperandChecks::may_access(Type* owner, uint32_t attributes, Token member) const {
  if (rights_of(user_).allow_member(owner, attributes)) return true;
  Module* module = user_->module();
  if (table_of(member) == Table::MethodSpec) member = module->metadata().get(column::method_spec_method, member);
  if (table_of(member) != Table::MemberRef) return false;
  const Token parent = module->metadata().get(column::member_ref_parent, member);
  return table_of(parent) != Table::ModuleRef && table_of(parent) != Table::MethodDef &&
         rights_of(user_).allow_member(module->resolve_type(parent, user_->generic_context()), attributes);
}

}  // namespace hunch::vm
