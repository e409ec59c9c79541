#include "pack/trim/scanner.h"

#include <fmt/core.h>

#include "pack/trim/scan_body.h"
#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::pack {

using namespace vm;

bool Scanner::is_of_framework(const Module* module) const {
  return options_.framework_assemblies.contains(module->file().path());
}

void Scanner::warn(std::string_view problem) {
  warnings_.insert(fmt::format("{}: {}", marks_.describe_cause(), problem));
}

void Scanner::keep(Type* type) {
  while (type->element() != nullptr) type = type->element();
  if (type->is_generic_parameter()) return;
  if (type->is_function_pointer()) {
    keep(type->function_signature().return_type);
    for (Type* parameter : type->function_signature().parameters) keep(parameter);
    return;
  }
  keep(definition_of(type));
  for (Type* argument : type->instantiation()) keep(argument);
}

void Scanner::construct(Type* type) {
  if (type->shared() != nullptr) marks_.add(definition_of(type), Use::Reached);
}

void Scanner::reach(Method* method) {
  if (method->kind() == MethodKind::Defined) marks_.add(definition_of(method), Use::Reached);
}

void Scanner::call_virtually(Method* method) {
  if (!method->is_virtual()) return reach(method);
  marks_.add(definition_of(method), Use::CalledVirtually);
}

void Scanner::use(Field* field) { marks_.add(definition_of(field), field->is_static() ? Use::Reached : Use::Kept); }

void Scanner::when_kept(Type* type, std::function<void()> action) {
  if (marks_.has(definition_of(type), Use::Kept)) return action();
  awaiting_types_.emplace(definition_of(type), std::move(action));
}

void Scanner::run() {
  if (options_.keeps_complete_metadata) open_reflection();
  do {
    while (const std::optional<Marks::Mark> mark = marks_.take_next())
      attempt(mark->row.module, [&] { follow(*mark); });
    if (has_open_reflection()) serve_open_reflection();
  } while (marks_.has_next());
}

void Scanner::attempt(const Module* module, FunctionRef<void()> step) {
  try {
    step();
  } catch (const Failure& failure) {
    // It will fail in the same way when the program runs. The framework has many such optional parts.
    if (!is_of_framework(module)) warn("part of it is skipped, since it cannot be loaded. " + failure.message);
  }
}

void Scanner::follow(Marks::Mark mark) {
  const Row row = mark.row;
  if (mark.use == Use::Kept) return on_kept(row);
  if (mark.use == Use::Exposed) return on_exposed(row);
  if (mark.use == Use::CalledVirtually) {
    virtual_calls_[definition_of(row.as_method()->owner())].push_back(row.token);
    return dispatch_to_subtypes(row.as_method());
  }
  if (row.table() == Table::MethodDef) return on_method_reached(row.as_method());
  if (row.table() == Table::Field) return initialize(row.as_field()->owner());
  dispatch_calls_to(row.as_type());
  apply_type_annotations(row.as_type());
}

void Scanner::initialize(Type* type) {
  if (Method* constructor = type->class_constructor()) reach(constructor);
}

void Scanner::on_method_reached(Method* method) {
  const Row row = definition_of(method);
  if (!method->owner()->is_before_field_init()) initialize(method->owner());
  // Stack traces name them, and the runtime makes some methods' bodies from what they say.
  keep_parameters(row);
  if (!features_.substitution_for(row)) scan_body(*this, method);
  apply_dynamic_dependencies(row, method->owner());
  watch_for_reflection(method);
  if (!method->is_pinvoke()) return;
  allow_marshalling(method->signature().return_type);
  for (Type* parameter : method->signature().parameters) allow_marshalling(parameter);
}

// The marshaller may make an instance of any class that crosses to C, or that is in a struct that does.
void Scanner::allow_marshalling(Type* type) {
  while (type->element() != nullptr) type = type->element();
  if (type->shared() == nullptr || !marshalled_types_.insert(type->definition()).second) return;
  construct(type);
  if (type->is_delegate()) {
    const Signature& signature = type->find_method("Invoke")->signature();
    allow_marshalling(signature.return_type);
    for (Type* parameter : signature.parameters) allow_marshalling(parameter);
  } else if (Method* constructor = type->default_constructor()) {
    reach(constructor);
  }
  if ((type->attributes() & (type_flags::sequential_layout | type_flags::explicit_layout)) == 0) return;
  for (Field& field : type->fields()) {
    if (!field.is_static()) allow_marshalling(field.type());
  }
}

}  // namespace hunch::pack
