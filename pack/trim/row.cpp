#include "pack/trim/row.h"

#include <fmt/core.h>

#include "vm/loader/assembly.h"
#include "vm/loader/recursion_guard.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::pack {

using namespace vm;

const Metadata& Row::metadata() const { return module->metadata(); }
Type* Row::as_type() const { return module->resolve_type(token); }
Method* Row::as_method() const { return module->resolve_method(token); }
Field* Row::as_field() const { return module->resolve_field(token); }

std::string Row::describe() const {
  const auto member = [&](NumberColumn list, TextColumn name) {
    return fmt::format("{}.{}", full_name_of(beside(metadata().list_owner(list, token))), get(name));
  };
  switch (table()) {
    case Table::Assembly: return fmt::format("the assembly {}", module->assembly()->name());
    case Table::TypeDef: return full_name_of(*this);
    case Table::MethodDef: return member(column::type_def_methods, column::method_def_name);
    case Table::Field: return member(column::type_def_fields, column::field_name);
    default: return {};
  }
}

Row definition_of(const Type* type) { return {type->module(), type->token()}; }
Row definition_of(const Method* method) { return {method->module(), method->token()}; }
Row definition_of(const Field* field) { return {field->owner()->module(), field->token()}; }
Row assembly_row(Module* module) { return {module, make_token(Table::Assembly, 1)}; }

std::string full_name_of(Row type) {
  const RecursionGuard guard;
  if (guard.is_too_deep()) fail_bad_image("a type is nested in itself");
  const QualifiedName name = type.metadata().type_name(type.token);
  if (const Token enclosing = type.metadata().enclosing_type(type.token))
    return fmt::format("{}+{}", full_name_of(type.beside(enclosing)), name.name);
  return name.namespace_name.empty() ? std::string(name.name) : fmt::format("{}.{}", name.namespace_name, name.name);
}

}  // namespace hunch::pack
