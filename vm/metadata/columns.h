#pragma once

#include <string_view>

#include "vm/metadata/byte_reader.h"

// The columns that we read, named as in ECMA-335 II.22: `metadata.get(column::type_def_name, token)`.
namespace hunch::vm {

// `Value` is what a cell decodes to. A reference to another row decodes to a token.
template <typename Value>
struct Column {
  Table table;
  uint8_t index;
};

using NumberColumn = Column<uint32_t>;
using TextColumn = Column<std::string_view>;
using BlobColumn = Column<Bytes>;

namespace column {
constexpr TextColumn module_name{Table::Module, 1};
constexpr NumberColumn module_guid{Table::Module, 2};
constexpr NumberColumn type_ref_scope{Table::TypeRef, 0};
constexpr TextColumn type_ref_name{Table::TypeRef, 1};
constexpr TextColumn type_ref_namespace{Table::TypeRef, 2};
constexpr NumberColumn type_def_flags{Table::TypeDef, 0};
constexpr TextColumn type_def_name{Table::TypeDef, 1};
constexpr TextColumn type_def_namespace{Table::TypeDef, 2};
constexpr NumberColumn type_def_extends{Table::TypeDef, 3};
constexpr NumberColumn type_def_fields{Table::TypeDef, 4};
constexpr NumberColumn type_def_methods{Table::TypeDef, 5};
constexpr NumberColumn field_flags{Table::Field, 0};
constexpr TextColumn field_name{Table::Field, 1};
constexpr BlobColumn field_signature{Table::Field, 2};
constexpr NumberColumn method_def_address{Table::MethodDef, 0};
constexpr NumberColumn method_def_implementation_flags{Table::MethodDef, 1};
constexpr NumberColumn method_def_flags{Table::MethodDef, 2};
constexpr TextColumn method_def_name{Table::MethodDef, 3};
constexpr BlobColumn method_def_signature{Table::MethodDef, 4};
constexpr NumberColumn method_def_parameters{Table::MethodDef, 5};
constexpr NumberColumn param_flags{Table::Param, 0};
constexpr NumberColumn param_sequence{Table::Param, 1};
constexpr TextColumn param_name{Table::Param, 2};
constexpr NumberColumn interface_impl_class{Table::InterfaceImpl, 0};
constexpr NumberColumn interface_impl_interface{Table::InterfaceImpl, 1};
constexpr NumberColumn member_ref_parent{Table::MemberRef, 0};
constexpr TextColumn member_ref_name{Table::MemberRef, 1};
constexpr BlobColumn member_ref_signature{Table::MemberRef, 2};
constexpr NumberColumn constant_type{Table::Constant, 0};
constexpr NumberColumn constant_parent{Table::Constant, 1};
constexpr BlobColumn constant_value{Table::Constant, 2};
constexpr NumberColumn custom_attribute_parent{Table::CustomAttribute, 0};
constexpr NumberColumn custom_attribute_constructor{Table::CustomAttribute, 1};
constexpr BlobColumn custom_attribute_value{Table::CustomAttribute, 2};
constexpr NumberColumn field_marshal_parent{Table::FieldMarshal, 0};
constexpr BlobColumn field_marshal_native_type{Table::FieldMarshal, 1};
constexpr NumberColumn class_layout_packing{Table::ClassLayout, 0};
constexpr NumberColumn class_layout_size{Table::ClassLayout, 1};
constexpr NumberColumn class_layout_parent{Table::ClassLayout, 2};
constexpr NumberColumn field_layout_offset{Table::FieldLayout, 0};
constexpr NumberColumn field_layout_field{Table::FieldLayout, 1};
constexpr BlobColumn stand_alone_sig_signature{Table::StandAloneSig, 0};
constexpr NumberColumn event_map_parent{Table::EventMap, 0};
constexpr NumberColumn event_map_events{Table::EventMap, 1};
constexpr NumberColumn event_flags{Table::Event, 0};
constexpr TextColumn event_name{Table::Event, 1};
constexpr NumberColumn event_type{Table::Event, 2};
constexpr NumberColumn property_map_parent{Table::PropertyMap, 0};
constexpr NumberColumn property_map_properties{Table::PropertyMap, 1};
constexpr NumberColumn property_flags{Table::Property, 0};
constexpr TextColumn property_name{Table::Property, 1};
constexpr BlobColumn property_signature{Table::Property, 2};
constexpr NumberColumn method_semantics_kind{Table::MethodSemantics, 0};
constexpr NumberColumn method_semantics_method{Table::MethodSemantics, 1};
constexpr NumberColumn method_semantics_association{Table::MethodSemantics, 2};
constexpr NumberColumn method_impl_class{Table::MethodImpl, 0};
constexpr NumberColumn method_impl_body{Table::MethodImpl, 1};
constexpr NumberColumn method_impl_declaration{Table::MethodImpl, 2};
constexpr TextColumn module_ref_name{Table::ModuleRef, 0};
constexpr BlobColumn type_spec_signature{Table::TypeSpec, 0};
constexpr NumberColumn impl_map_flags{Table::ImplMap, 0};
constexpr NumberColumn impl_map_member{Table::ImplMap, 1};
constexpr TextColumn impl_map_name{Table::ImplMap, 2};
constexpr NumberColumn impl_map_scope{Table::ImplMap, 3};
constexpr NumberColumn field_rva_address{Table::FieldRva, 0};
constexpr NumberColumn field_rva_field{Table::FieldRva, 1};
constexpr NumberColumn assembly_hash_algorithm{Table::Assembly, 0};
constexpr NumberColumn assembly_major{Table::Assembly, 1};
constexpr NumberColumn assembly_minor{Table::Assembly, 2};
constexpr NumberColumn assembly_build{Table::Assembly, 3};
constexpr NumberColumn assembly_revision{Table::Assembly, 4};
constexpr NumberColumn assembly_flags{Table::Assembly, 5};
constexpr BlobColumn assembly_public_key{Table::Assembly, 6};
constexpr TextColumn assembly_name{Table::Assembly, 7};
constexpr TextColumn assembly_culture{Table::Assembly, 8};
constexpr NumberColumn assembly_ref_major{Table::AssemblyRef, 0};
constexpr NumberColumn assembly_ref_minor{Table::AssemblyRef, 1};
constexpr NumberColumn assembly_ref_build{Table::AssemblyRef, 2};
constexpr NumberColumn assembly_ref_revision{Table::AssemblyRef, 3};
constexpr NumberColumn assembly_ref_flags{Table::AssemblyRef, 4};
constexpr BlobColumn assembly_ref_public_key{Table::AssemblyRef, 5};
constexpr TextColumn assembly_ref_name{Table::AssemblyRef, 6};
constexpr TextColumn assembly_ref_culture{Table::AssemblyRef, 7};
constexpr NumberColumn exported_type_flags{Table::ExportedType, 0};
constexpr TextColumn exported_type_name{Table::ExportedType, 2};
constexpr TextColumn exported_type_namespace{Table::ExportedType, 3};
constexpr NumberColumn exported_type_implementation{Table::ExportedType, 4};
constexpr NumberColumn manifest_resource_offset{Table::ManifestResource, 0};
constexpr NumberColumn manifest_resource_flags{Table::ManifestResource, 1};
constexpr TextColumn manifest_resource_name{Table::ManifestResource, 2};
constexpr NumberColumn manifest_resource_implementation{Table::ManifestResource, 3};
constexpr NumberColumn nested_class_nested{Table::NestedClass, 0};
constexpr NumberColumn nested_class_enclosing{Table::NestedClass, 1};
constexpr NumberColumn generic_param_number{Table::GenericParam, 0};
constexpr NumberColumn generic_param_flags{Table::GenericParam, 1};
constexpr NumberColumn generic_param_owner{Table::GenericParam, 2};
constexpr TextColumn generic_param_name{Table::GenericParam, 3};
constexpr NumberColumn method_spec_method{Table::MethodSpec, 0};
constexpr BlobColumn method_spec_instantiation{Table::MethodSpec, 1};
constexpr NumberColumn generic_param_constraint_owner{Table::GenericParamConstraint, 0};
constexpr NumberColumn generic_param_constraint_type{Table::GenericParamConstraint, 1};
}  // namespace column

}  // namespace hunch::vm
