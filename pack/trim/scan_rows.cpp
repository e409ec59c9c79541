// What else must stay for a row to be written and loaded. Each step that loads anything comes after those that only
// read, so that a row which cannot be loaded is still copied whole.

#include "pack/trim/descriptors.h"
#include "pack/trim/scanner.h"
#include "pack/trim/type_names.h"
#include "vm/loader/assembly.h"
#include "vm/metadata/schema.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/signature_tokens.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::pack {

using namespace vm;

void Scanner::on_kept(Row row) {
  keep_references(row);
  keep_attributes(row);
  const Metadata& metadata = row.metadata();
  switch (row.table()) {
    case Table::Assembly: return on_assembly_kept(row);
    case Table::TypeDef: return on_type_kept(row);
    case Table::MethodDef: return on_method_kept(row);
    case Table::CustomAttribute: return on_attribute_kept(row);
    case Table::FieldMarshal: return keep_custom_marshaler(row);
    case Table::GenericParam: return keep_rows_of(row, column::generic_param_constraint_owner);
    case Table::Field:
      keep(row.beside(metadata.list_owner(column::type_def_fields, row.token)));
      keep_rows_of(row, column::field_layout_field);
      keep_rows_of(row, column::field_rva_field);
      [[fallthrough]];
    case Table::Param:
      keep_rows_of(row, column::field_marshal_parent);
      keep_rows_of(row, column::constant_parent);
      if (row.table() == Table::Field) apply_dynamic_dependencies(row, row.as_field()->owner());
      return;
    case Table::Property:
      keep_rows_of(row, column::constant_parent);
      return keep(row.beside(metadata.list_owner(column::property_map_properties, row.token)));
    case Table::Event: return keep(row.beside(metadata.list_owner(column::event_map_events, row.token)));
    case Table::TypeRef:
      if (const Row scope = row.follow(column::type_ref_scope); scope.table() == Table::AssemblyRef)
        keep_forwarders(row.module->resolve_assembly(scope.token)->module(), metadata.type_name(row.token));
      keep(row.as_type());
      // The runtime checks `new()` constraints wherever the app names a type, even in a signature.
      if (Method* constructor = is_of_framework(row.module) ? nullptr : row.as_type()->default_constructor())
        keep(definition_of(constructor));
      return;
    case Table::ExportedType:
      return keep_forwarders(row.module->resolve_assembly(row.get(column::exported_type_implementation))->module(),
                             metadata.type_name(row.token));
    default: return;
  }
}

// A MemberRef's own target is kept by whoever resolves it, since that takes a generic context.
void Scanner::keep_references(Row row) {
  const Table table = row.table();
  for (uint8_t index = 0; index < schema::table_columns[static_cast<size_t>(table)].size; ++index) {
    const uint8_t kind = schema::kind_of(table, index);
    if (kind == schema::Blob && schema::has_signature(table)) {
      split_signature(
          row.get(BlobColumn{table, index}), table == Table::TypeSpec ? SignatureForm::Type : SignatureForm::Tagged,
          [](Bytes) {}, [&](Token type) { keep(row.beside(type)); });
    } else if ((schema::is_row(kind) || schema::is_coded(kind)) && !schema::is_list(table, index)) {
      keep(row.follow({table, index}));
    }
  }
}

void Scanner::keep_rows_of(Row parent, NumberColumn key) {
  for (const Token row : parent.metadata().find_all(key, parent.token)) keep(parent.beside(row));
}

void Scanner::keep_forwarders(Module* module, QualifiedName name) {
  keep(assembly_row(module));
  const Metadata& metadata = module->metadata();
  const auto [index, is_new] = forwarders_.try_emplace(module);
  if (is_new) {
    for (const Token row : metadata.rows(Table::ExportedType)) index->second.emplace(metadata.type_name(row).name, row);
  }
  const auto [first, last] = index->second.equal_range(name.name);
  for (auto entry = first; entry != last; ++entry) {
    const bool is_top_level =
        table_of(metadata.get(column::exported_type_implementation, entry->second)) == Table::AssemblyRef;
    if (is_top_level && metadata.type_name(entry->second) == name) keep(Row{module, entry->second});
  }
}

void Scanner::on_assembly_kept(Row row) {
  keep(row.beside(make_token(Table::Module, 1)));
  keep(row.beside(make_token(Table::TypeDef, 1)));
  for (const Token token : row.metadata().rows(Table::AssemblyRef)) keep(row.beside(token));
  for (const Token token : row.metadata().rows(Table::ManifestResource)) {
    if (features_.keeps_resource(row.beside(token))) keep(row.beside(token));
  }
  initialize(row.module->global_type());
  apply_embedded_descriptors(*this, *row.module);
}

void Scanner::on_type_kept(Row row) {
  for (const NumberColumn key : {column::nested_class_nested, column::class_layout_parent, column::generic_param_owner,
                                 column::interface_impl_class})
    keep_rows_of(row, key);

  // Instance fields decide the layout. Outside the framework, a method keeps its name to fail with.
  const Metadata& metadata = row.metadata();
  for (const Token field : metadata.list(column::type_def_fields, row.token)) {
    const uint32_t flags = metadata.get(column::field_flags, field);
    if ((flags & member_flags::is_static) == 0 || !is_of_framework(row.module)) keep(row.beside(field));
  }
  if (!is_of_framework(row.module)) {
    for (const Token method : metadata.list(column::type_def_methods, row.token)) keep(row.beside(method));
  }

  const auto [first, last] = awaiting_types_.equal_range(row);
  for (auto entry = first; entry != last; ++entry) entry->second();

  Type* type = row.as_type();
  if (type->is_value_type()) {
    construct(type);
    // Array.Initialize calls it, and no annotation says so.
    if (Method* constructor = type->default_constructor()) reach(constructor);
  }
  offer_operators(type);
  if (type->is_enum()) expose_members(type, members::public_fields);
  if (type->is_delegate()) expose_declared_members(type, members::public_constructors | members::public_methods);
  if (options_.keeps_complete_metadata) expose_declared_members(type, members::all_but_nested_types);
  add_subtype(type);
}

void Scanner::on_method_kept(Row row) {
  const Metadata& metadata = row.metadata();
  keep(row.beside(metadata.list_owner(column::type_def_methods, row.token)));
  keep_rows_of(row, column::generic_param_owner);
  keep_rows_of(row, column::impl_map_member);
  if (!is_of_framework(row.module) || (row.get(column::method_def_flags) & method_flags::pinvoke) != 0) {
    keep_parameters(row);
    keep_accessor(row);
  }
  keep_slot_of(row.as_method());
}

void Scanner::on_exposed(Row row) {
  keep_attributes(row);
  if (row.table() == Table::TypeDef) return expose_declared_members(row.as_type(), members::all_but_nested_types);
  if (row.table() != Table::MethodDef) return;
  keep_parameters(row);
  for (const Token parameter : row.metadata().list(column::method_def_parameters, row.token))
    marks_.add(row.beside(parameter), Use::Exposed);
  keep_accessor(row);
  expose_overridden(row.as_method());
  if (marks_.has(row, Use::CalledVirtually)) dispatch_to_subtypes(row.as_method());
}

void Scanner::keep_parameters(Row method) {
  for (const Token row : method.metadata().list(column::method_def_parameters, method.token)) keep(method.beside(row));
}

// A property or an event keeps all its accessors, if only by name.
void Scanner::keep_accessor(Row method) {
  const Row owner = annotations_.owner_of_accessor(method);
  if (owner.token != 0 && marks_.add(owner, Use::Exposed)) keep_rows_of(owner, column::method_semantics_association);
}

// ECMA-335 II.23.4, and two texts that .NET no longer uses before the marshaler's name.
void Scanner::keep_custom_marshaler(Row marshal) {
  constexpr uint8_t custom_marshaler = 0x2C;
  ByteReader reader(marshal.get(column::field_marshal_native_type));
  if (reader.byte() != custom_marshaler) return;
  reader.attribute_text();
  reader.attribute_text();
  if (Type* type = keep_named_type(reader.attribute_text().value_or(""), *marshal.module))
    expose_members(type, members::public_methods | members::other_methods, "GetInstance");
}

Type* Scanner::keep_named_type(std::string_view name, Module& home, const GenericContext& generics) {
  const NamedType named = find_named_type(name, home, generics);
  if (named.type == nullptr) return nullptr;
  for (const NamedType::Lookup& lookup : named.lookups) keep_forwarders(lookup.module, lookup.name);
  keep(named.type);
  satisfy_arguments(named.type, nullptr);
  return named.type;
}

}  // namespace hunch::pack
