// System.Reflection.MetadataImport: raw reads of a module's tables. Its scope is the Module*.
//
// Each function returns an HRESULT, always success: a bad token throws the BadImageFormatException that CoreLib would
// have made of a failure.

#include <algorithm>

#include "runtime/reflection/handles.h"
#include "runtime/reflection/native_lists.h"
#include "vm/contract/values.h"
#include "vm/loader/trimmed_names.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

constexpr int32_t success = 0;

struct ConstArray {
  ConstArray(vm::Bytes bytes) : length(static_cast<int32_t>(bytes.size())), start(bytes.data()) {}

  int32_t length;
  const uint8_t* start;
};
static_assert(offsetof(ConstArray, length) == contract::const_array_length);
static_assert(offsetof(ConstArray, start) == contract::const_array_start);

template <const auto& wanted, typename Result>
int32_t get_cell(Module* scope, Token token, Result* result) {
  *result = scope->metadata().get(wanted, token);
  return success;
}

// The events or the properties of a type.
vm::TokenRange mapped_members(const vm::Metadata& metadata, vm::NumberColumn parent, vm::NumberColumn members,
                              Token type) {
  const Token map = metadata.find(parent, type);
  return map == 0 ? vm::TokenRange() : metadata.list(members, map);
}

std::vector<Token> list_tokens(const vm::Metadata& metadata, Table table, Token parent) {
  std::vector<Token> tokens;
  vm::TokenRange range;
  switch (table) {
    case Table::TypeDef:
      for (const Token row : metadata.rows(Table::NestedClass)) {
        if (metadata.get(column::nested_class_enclosing, row) == parent)
          tokens.push_back(metadata.get(column::nested_class_nested, row));
      }
      break;
    case Table::MethodDef:  // The accessors of a property or an event, each followed by its role.
      for (const Token row : metadata.find_all(column::method_semantics_association, parent)) {
        tokens.push_back(metadata.get(column::method_semantics_method, row));
        tokens.push_back(metadata.get(column::method_semantics_kind, row));
      }
      break;
    case Table::ExportedType: range = metadata.rows(table); break;
    case Table::CustomAttribute: range = metadata.find_all(column::custom_attribute_parent, parent); break;
    case Table::Param: range = metadata.list(column::method_def_parameters, parent); break;
    case Table::Field: range = metadata.list(column::type_def_fields, parent); break;
    case Table::Property:
      range = mapped_members(metadata, column::property_map_parent, column::property_map_properties, parent);
      break;
    case Table::Event:
      range = mapped_members(metadata, column::event_map_parent, column::event_map_events, parent);
      break;
    default: vm::fail_bad_image("the rows of that table cannot be listed");
  }
  for (const Token token : range) tokens.push_back(token);
  return tokens;
}

void enumerate(Module* scope, Token kind, Token parent, int32_t* length, Token* buffer, HandleOnStack<Array> overflow) {
  const bool lists_forwarders = vm::table_of(kind) == Table::ExportedType;
  if (const auto failure = lists_forwarders ? vm::failure_to_list_types(*scope) : std::nullopt)
    throw vm::Failure(*failure);
  const bool has_parent = vm::row_of(parent) != 0 || lists_forwarders;
  const std::vector<Token> tokens =
      has_parent ? list_tokens(scope->metadata(), vm::table_of(kind), parent) : std::vector<Token>();
  if (std::ssize(tokens) > *length) {
    overflow.set(vm::new_vector(current_world().core_type(CoreType::Int32)->vector_type(), std::ssize(tokens)));
    buffer = overflow.get()->elements<Token>();
  }
  std::ranges::copy(tokens, buffer);
  *length = static_cast<int32_t>(tokens.size());
}

int32_t get_default_value(Module* scope, Token token, uint64_t* value, const uint8_t** text, int32_t* length,
                          uint32_t* type) {
  const vm::Metadata& metadata = scope->metadata();
  const Token row = metadata.find(column::constant_parent, token);
  const vm::Bytes bytes = row != 0 ? metadata.get(column::constant_value, row) : vm::Bytes();
  *type = row != 0 ? metadata.get(column::constant_type, row) & 0xFF : static_cast<uint32_t>(ElementType::Void);
  const bool is_text = static_cast<ElementType>(*type) == ElementType::String;
  *value = 0;
  *text = is_text ? bytes.data() : nullptr;
  *length = static_cast<int32_t>(is_text ? bytes.size() / sizeof(char16_t) : bytes.size());
  if (!is_text) std::copy_n(bytes.data(), std::min(bytes.size(), sizeof(*value)), reinterpret_cast<uint8_t*>(value));
  return success;
}

int32_t get_user_string(Module* scope, Token token, const uint8_t** text, int32_t* length) {
  const vm::Bytes bytes = scope->metadata().user_string(token);
  *text = bytes.data();
  *length = static_cast<int32_t>(bytes.size() / sizeof(char16_t));
  return success;
}

int32_t get_name(Module* scope, Token token, const char** name) {
  for (const vm::TextColumn names :
       {column::field_name, column::method_def_name, column::param_name, column::type_def_name, column::property_name,
        column::event_name, column::module_name}) {
    if (names.table != vm::table_of(token)) continue;
    *name = scope->metadata().get(names, token).data();
    return success;
  }
  vm::fail_bad_image("the token has no name");
}

int32_t get_namespace(Module* scope, Token token, const char** name) {
  *name = scope->metadata().get(column::type_def_namespace, token).data();
  return success;
}

int32_t get_event(Module* scope, Token token, const char** name, uint32_t* flags) {
  get_name(scope, token, name);
  return get_cell<column::event_flags>(scope, token, flags);
}

int32_t get_property(Module* scope, Token token, const char** name, uint32_t* flags, ConstArray* signature) {
  get_name(scope, token, name);
  get_cell<column::property_flags>(scope, token, flags);
  return get_cell<column::property_signature>(scope, token, signature);
}

int32_t get_parameter(Module* scope, Token token, uint32_t* sequence, uint32_t* flags) {
  get_cell<column::param_sequence>(scope, token, sequence);
  return get_cell<column::param_flags>(scope, token, flags);
}

int32_t get_custom_attribute(Module* scope, Token token, Token* constructor, ConstArray* value) {
  get_cell<column::custom_attribute_constructor>(scope, token, constructor);
  return get_cell<column::custom_attribute_value>(scope, token, value);
}

Token parent_of(const vm::Metadata& metadata, Token token) {
  switch (vm::table_of(token)) {
    case Table::TypeDef: return vm::make_token(Table::TypeDef, vm::row_of(metadata.enclosing_type(token)));
    case Table::MethodDef: return metadata.list_owner(column::type_def_methods, token);
    case Table::Field: return metadata.list_owner(column::type_def_fields, token);
    case Table::Param: return metadata.list_owner(column::method_def_parameters, token);
    case Table::MemberRef: return metadata.get(column::member_ref_parent, token);
    case Table::MethodSpec: return metadata.get(column::method_spec_method, token);
    case Table::GenericParam: return metadata.get(column::generic_param_owner, token);
    case Table::CustomAttribute: return metadata.get(column::custom_attribute_parent, token);
    case Table::Event:
      return metadata.get(column::event_map_parent, metadata.list_owner(column::event_map_events, token));
    case Table::Property:
      return metadata.get(column::property_map_parent, metadata.list_owner(column::property_map_properties, token));
    default: vm::fail_bad_image("the token has no parent");
  }
}

int32_t get_parent(Module* scope, Token token, Token* parent) {
  *parent = parent_of(scope->metadata(), token);
  return success;
}

int32_t get_version_id(Module* scope, uint8_t* guid) {
  std::ranges::copy(scope->metadata().version_id(), guid);
  return success;
}

int32_t get_signature(Module* scope, Token token, ConstArray* signature) {
  for (const vm::BlobColumn blobs : {column::stand_alone_sig_signature, column::type_spec_signature,
                                     column::method_def_signature, column::field_signature}) {
    if (blobs.table != vm::table_of(token)) continue;
    *signature = scope->metadata().get(blobs, token);
    return success;
  }
  vm::fail_bad_image("the token has no signature");
}

int32_t get_class_layout(Module* scope, Token type, uint32_t* packing, uint32_t* size) {
  const Token row = scope->metadata().find(column::class_layout_parent, type);
  *packing = row != 0 ? scope->metadata().get(column::class_layout_packing, row) : 0;
  *size = row != 0 ? scope->metadata().get(column::class_layout_size, row) : 0;
  return success;
}

int32_t get_field_offset(Module* scope, Token, Token field, uint32_t* offset, bool* found) {
  const Token row = scope->metadata().find(column::field_layout_field, field);
  *found = row != 0;
  *offset = row != 0 ? scope->metadata().get(column::field_layout_offset, row) : 0;
  return success;
}

int32_t get_field_marshal(Module* scope, Token token, ConstArray* native_type) {
  const Token row = scope->metadata().find(column::field_marshal_parent, token);
  *native_type = row != 0 ? scope->metadata().get(column::field_marshal_native_type, row) : vm::Bytes();
  return success;
}

int32_t get_pinvoke_map(Module* scope, Token token, uint32_t* flags, const char** entry_point, const char** library) {
  const vm::NativeImport import = scope->resolve_method(token)->native_import();
  *flags = import.flags;
  *entry_point = import.entry_point.data();
  *library = import.library.data();
  return success;
}

// Decodes a MarshalAs descriptor (ECMA-335 II.23.4). Every operand is optional, and CoreLib has zeroed the results.
Bool32 get_marshal_as(const uint8_t* start, uint32_t size, uint32_t* native_type, uint32_t* safe_array_type,
                      const char** safe_array_class, int32_t* safe_array_class_length, uint32_t* element_type,
                      uint32_t* size_parameter, uint32_t* constant_size, const char** marshaler,
                      int32_t* marshaler_length, const char** cookie, int32_t* cookie_length,
                      uint32_t* interface_parameter) {
  enum NativeType {
    ByValueText = 0x17,
    Unknown = 0x19,
    Dispatch,
    Interface = 0x1C,
    SafeArray,
    ByValueArray,
    ArrayPointer = 0x2A,
    CustomMarshaler = 0x2C
  };
  vm::ByteReader reader({start, size});
  const auto numbers = [&](std::initializer_list<uint32_t*> results) {
    for (uint32_t* result : results) *result = reader.at_end() ? *result : reader.compressed();
  };
  const auto text = [&](const char** characters, int32_t* length) {
    if (reader.at_end()) return;
    const std::string_view value = reader.attribute_text().value_or("");
    *characters = value.data();
    *length = static_cast<int32_t>(value.size());
  };
  switch (*native_type = reader.byte()) {
    case Unknown:
    case Dispatch:
    case Interface: numbers({interface_parameter}); break;
    case ByValueText: numbers({constant_size}); break;
    case ByValueArray: numbers({constant_size, element_type}); break;
    case ArrayPointer: numbers({element_type, size_parameter, constant_size}); break;
    case SafeArray:
      numbers({safe_array_type});
      text(safe_array_class, safe_array_class_length);
      break;
    case CustomMarshaler:
      reader.attribute_text();  // A GUID and a native type's name, both unused.
      reader.attribute_text();
      text(marshaler, marshaler_length);
      text(cookie, cookie_length);
      break;
    default: break;
  }
  return true;
}

// The form that early patch releases have. CoreLib reads each text, up to a NUL, as soon as this returns.
bool get_terminated_marshal_as(const uint8_t* start, uint32_t size, uint32_t* native_type, uint32_t* safe_array_type,
                               const char** safe_array_class, uint32_t* element_type, uint32_t* size_parameter,
                               uint32_t* constant_size, const char** marshaler, const char** cookie,
                               uint32_t* interface_parameter) {
  static thread_local std::array<std::string, 3> copies;
  const std::array texts{safe_array_class, marshaler, cookie};
  std::array<int32_t, 3> lengths{};
  for (const char** text : texts) *text = nullptr;
  for (uint32_t* number : {safe_array_type, element_type, size_parameter, constant_size, interface_parameter})
    *number = 0;
  get_marshal_as(start, size, native_type, safe_array_type, safe_array_class, lengths.data(), element_type,
                 size_parameter, constant_size, marshaler, &lengths[1], cookie, &lengths[2], interface_parameter);
  for (size_t i = 0; i < texts.size(); ++i) {
    if (*texts[i] != nullptr) *texts[i] = copies[i].assign(*texts[i], lengths[i]).c_str();
  }
  return true;
}

bool is_valid_token(Module* scope, Token token) { return scope->metadata().is_valid(token); }

Bool32 equals_ignoring_case(const char* left, const char* right, uint32_t length) {
  return equal_ignoring_case({left, length}, {right, length});
}

}  // namespace

NativeList metadata_import_natives() {
  static const Native natives[] = {
      native<&module_of>("System.Reflection.MetadataImport::GetMetadataImport"),
      native<&enumerate>("MetadataImport_Enum"),
      native<&get_marshal_as>("MetadataImport_GetMarshalAs"),
      native<&get_terminated_marshal_as>("System.Reflection.MetadataImport::GetMarshalAs/11"),
      native<&get_default_value>("System.Reflection.MetadataImport::GetDefaultValue"),
      native<&get_user_string>("System.Reflection.MetadataImport::GetUserString"),
      native<&get_name>("System.Reflection.MetadataImport::GetName"),
      native<&get_namespace>("System.Reflection.MetadataImport::GetNamespace"),
      native<&get_event>("System.Reflection.MetadataImport::GetEventProps"),
      native<&get_property>("System.Reflection.MetadataImport::GetPropertyProps"),
      native<&get_parameter>("System.Reflection.MetadataImport::GetParamDefProps"),
      native<&get_custom_attribute>("System.Reflection.MetadataImport::GetCustomAttributeProps"),
      native<&get_parent>("System.Reflection.MetadataImport::GetParentToken"),
      native<&get_version_id>("System.Reflection.MetadataImport::GetScopeProps"),
      native<&get_cell<column::field_flags, uint32_t>>("System.Reflection.MetadataImport::GetFieldDefProps"),
      native<&get_cell<column::generic_param_flags, uint32_t>>(
          "System.Reflection.MetadataImport::GetGenericParamProps"),
      native<&get_cell<column::member_ref_signature, ConstArray>>(
          "System.Reflection.MetadataImport::GetMemberRefProps"),
      native<&get_signature>("System.Reflection.MetadataImport::GetSigOfMethodDef"),
      native<&get_signature>("System.Reflection.MetadataImport::GetSigOfFieldDef"),
      native<&get_signature>("System.Reflection.MetadataImport::GetSignatureFromToken"),
      native<&get_class_layout>("System.Reflection.MetadataImport::GetClassLayout"),
      native<&get_field_offset>("System.Reflection.MetadataImport::GetFieldOffset"),
      native<&get_field_marshal>("System.Reflection.MetadataImport::GetFieldMarshal"),
      native<&get_pinvoke_map>("System.Reflection.MetadataImport::GetPInvokeMap"),
      leaf<&is_valid_token>("System.Reflection.MetadataImport::IsValidToken"),
      native<&equals_ignoring_case>("MdUtf8String_EqualsCaseInsensitive"),
  };
  return natives;
}

}  // namespace hunch::runtime
