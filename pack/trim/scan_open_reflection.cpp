// Reflection is "open" once the program has any that the scan cannot follow, whether or not its warning is silenced.
// It may then ask any type anything, and a short answer would pass for the whole. So every kept type keeps all its
// members, nested types and attributes. What has lost its code fails by name when it is called.

#include <utility>

#include "pack/trim/scanner.h"
#include "vm/loader/module.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::pack {

using namespace vm;

void Scanner::open_reflection() {
  if (!opener_) opener_ = marks_.describe_cause();
}

// The framework silences its own calls of such methods where Microsoft's trimmer would have turned them off. CoreLib's
// are in every program, and it is their callers that count.
void Scanner::watch_for_reflection(Method* method) {
  if (!method->module()->is_core_library() && annotations_.of(method).why_unsafe) open_reflection();
}

void Scanner::watch_unsafe_call(Method* user, Method* callee) {
  constexpr std::string_view listers[] = {"GetTypes",         "GetExportedTypes",  "GetForwardedTypes",
                                          "get_DefinedTypes", "get_ExportedTypes", "FindTypes"};
  lists_types_ |= !user->module()->is_core_library() && callee->module()->is_core_library() &&
                  std::ranges::count(listers, callee->name()) != 0;
}

void Scanner::serve_open_reflection() {
  marks_.start_root("reflection that cannot be followed, in " + *opener_);
  for (Module* module : std::vector(marks_.modules())) {
    const Metadata& metadata = module->metadata();
    const auto is_complete = [&](Token type) { return complete_types_.contains({module, type}); };
    if (lists_types_ && !is_of_framework(module)) keep_all_types(*module);
    for (const Token token : metadata.rows(Table::TypeDef)) {
      const Row type{module, token};
      // The compiler's holder of array data is most of some assemblies, and no program's business.
      if (!marks_.has(type, Use::Kept) || type.get(column::type_def_name) == "<PrivateImplementationDetails>") continue;
      if (complete_types_.insert(type).second) keep_all_members(type);
    }
    for (const Token row : metadata.rows(Table::NestedClass)) {
      if (is_complete(metadata.get(column::nested_class_enclosing, row))) keep(Row{module, row});
    }
  }
  for (const Row member : std::exchange(data_members_, {})) {
    attempt(member.module, [&] {
      expose_data(member.table() == Table::Field ? member.as_field()->type()
                                                 : member.as_method()->signature().return_type);
    });
  }
}

void Scanner::keep_all_types(Module& module) {
  for (const Token token : module.metadata().rows(Table::TypeDef)) keep(Row{&module, token});
  for (const Token token : module.metadata().rows(Table::ExportedType)) {
    if (table_of(module.metadata().get(column::exported_type_implementation, token)) == Table::AssemblyRef)
      keep(Row{&module, token});
  }
}

void Scanner::keep_all_members(Row type) {
  for (const NumberColumn list : {column::type_def_fields, column::type_def_methods}) {
    for (const Token member : type.metadata().list(list, type.token)) marks_.add(type.beside(member), Use::Exposed);
  }
}

// A serializer that is handed the app's object goes on into the framework's that it holds, such as a Point.
void Scanner::expose_data(Type* type) {
  while (type->element() != nullptr) type = type->element();
  if (type->shared() == nullptr) return;
  if (type != type->definition()) {
    for (Type* argument : type->instantiation()) expose_data(argument);
  }
  type = type->definition();
  if (!is_of_framework(type->module()) || !data_types_.insert(type).second) return;
  if (type->parent() != nullptr) expose_data(type->parent());
  const auto is_public_state = [](const auto& member) {
    return !member.is_static() && (member.attributes() & member_flags::access_mask) == member_flags::is_public;
  };
  for (uint32_t index = 0; index < type->method_count(); ++index) {
    Method* method = type->method_at(index);
    const bool is_accessor = annotations_.owner_of_accessor(definition_of(method)).table() == Table::Property;
    if (!is_public_state(*method) || !(is_accessor || method == type->default_constructor())) continue;
    expose(method);
    expose_data(method->signature().return_type);
  }
  for (Field& field : type->fields()) {
    if (is_public_state(field)) expose_data(field.type());
  }
}

}  // namespace hunch::pack
