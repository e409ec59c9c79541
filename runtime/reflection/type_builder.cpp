// System.Reflection.Emit.RuntimeTypeBuilder: each native adds or changes rows, which the loader reads like a file's.

#include <fmt/core.h>

#include "base/text.h"
#include "runtime/reflection/module_builder.h"
#include "runtime/reflection/native_lists.h"
#include "runtime/reflection/pseudo_attributes.h"
#include "vm/code/code_services.h"
#include "vm/contract/values.h"
#include "vm/execution/invoke.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

using vm::Bytes;
using vm::MetadataBuilder;
using Text = std::string_view;

// Flags that the runtime sets for the program (ECMA-335 II.23.1).
constexpr uint32_t method_reserved = 0xD000;
constexpr uint32_t property_or_event_reserved = 0xF400;
constexpr uint32_t method_special_name = 0x0800;
constexpr uint32_t field_special_names = 0x0600;
constexpr uint32_t field_has_default = 0x8000;
constexpr uint32_t other_has_default = 0x1000;

// CoreLib's ExceptionHandler.
struct Handler {
  Token catch_type;
  uint32_t try_start;
  uint32_t try_end;
  uint32_t filter_start;
  uint32_t handler_start;
  uint32_t handler_end;
  uint32_t kind;
};
static_assert(offsetof(Handler, catch_type) == contract::handler_catch_type);
static_assert(offsetof(Handler, try_start) == contract::handler_try_start);
static_assert(offsetof(Handler, try_end) == contract::handler_try_end);
static_assert(offsetof(Handler, filter_start) == contract::handler_filter_start);
static_assert(offsetof(Handler, handler_start) == contract::handler_start);
static_assert(offsetof(Handler, handler_end) == contract::handler_end);
static_assert(offsetof(Handler, kind) == contract::handler_kind);

// CoreLib names the type of global members by a null token.
Token or_global(Token type) { return vm::row_of(type) == 0 ? vm::make_token(Table::TypeDef, 1) : type; }

void add_interface(QCallModule handle, Token type, Token interface) {
  builder_of(handle).add(Table::InterfaceImpl, {type, interface});
}
void set_parent(QCallModule handle, Token type, Token parent) {
  builder_of(handle).set(column::type_def_extends, type, parent);
}

Token define_type(QCallModule handle, const char16_t* full_name, Token parent, uint32_t flags, Token enclosing,
                  const Token* interfaces) {
  const std::string text = to_utf8(full_name);
  const vm::QualifiedName name = vm::split_type_name(text);
  const Token type = builder_of(handle).add(Table::TypeDef, {flags, name.name, name.namespace_name, parent});
  if (vm::row_of(enclosing) != 0) builder_of(handle).add(Table::NestedClass, {type, enclosing});
  for (; interfaces != nullptr && *interfaces != 0; ++interfaces) add_interface(handle, type, *interfaces);
  return type;
}

Token define_generic_parameter(QCallModule handle, const char16_t* name, Token owner, uint32_t flags, uint32_t position,
                               const Token* bounds) {
  const Token parameter = builder_of(handle).add(Table::GenericParam, {position, flags, owner, Text(to_utf8(name))});
  for (; bounds != nullptr && *bounds != 0; ++bounds)
    builder_of(handle).add(Table::GenericParamConstraint, {parameter, *bounds});
  return parameter;
}

Token define_method(QCallModule handle, Token type, const char16_t* name_text, const uint8_t* signature, uint32_t size,
                    uint32_t flags) {
  const std::string name = to_utf8(name_text);
  flags &= ~method_reserved;
  if (name == ".ctor" || name == ".cctor") flags |= method_special_name | vm::method_flags::runtime_special_name;
  return builder_of(handle).add_member(column::type_def_methods, or_global(type), Table::MethodDef,
                                       {0, 0, flags, Text(name), Bytes(signature, size)});
}

Token define_field(QCallModule handle, Token type, const char16_t* name_text, const uint8_t* signature, uint32_t size,
                   uint32_t flags) {
  const std::string name = to_utf8(name_text);
  if (name == "value__") flags |= field_special_names;
  return builder_of(handle).add_member(column::type_def_fields, or_global(type), Table::Field,
                                       {flags, Text(name), Bytes(signature, size)});
}

Token define_parameter(QCallModule handle, Token method, uint32_t position, uint32_t flags, const char16_t* name) {
  return builder_of(handle).add_member(column::method_def_parameters, method, Table::Param,
                                       {flags, position, Text(to_utf8(name != nullptr ? name : u""))});
}

Token define_property(QCallModule handle, Token type, const char16_t* name, uint32_t flags, const uint8_t* signature,
                      uint32_t size) {
  const Token map = builder_of(handle).intern(Table::PropertyMap, {type});
  return builder_of(handle).add_member(
      column::property_map_properties, map, Table::Property,
      {flags & ~property_or_event_reserved, Text(to_utf8(name)), Bytes(signature, size)});
}

Token define_event(QCallModule handle, Token type, const char16_t* name, uint32_t flags, Token event_type) {
  const Token map = builder_of(handle).intern(Table::EventMap, {type});
  return builder_of(handle).add_member(column::event_map_events, map, Table::Event,
                                       {flags & ~property_or_event_reserved, Text(to_utf8(name)), event_type});
}

void define_accessor(QCallModule handle, Token member, uint32_t role, Token method) {
  builder_of(handle).add(Table::MethodSemantics, {role, method, member});
}

void define_override(QCallModule handle, Token type, Token body, Token declaration) {
  builder_of(handle).add(Table::MethodImpl, {type, body, declaration});
}

void define_attribute(QCallModule handle, Token parent, Token constructor, const uint8_t* value, uint32_t size) {
  if (!apply_pseudo_attribute(*handle.module, parent, constructor, {value, size}))
    builder_of(handle).add(Table::CustomAttribute, {parent, constructor, Bytes(value, size)});
}

void set_implementation_flags(QCallModule handle, Token method, uint32_t flags) {
  builder_of(handle).set(column::method_def_implementation_flags, method, flags);
}

void set_field_offset(QCallModule handle, Token field, uint32_t offset) {
  builder_of(handle).add(Table::FieldLayout, {offset, field});
}

void set_class_layout(QCallModule handle, Token type, uint32_t packing, uint32_t size) {
  builder_of(handle).add(Table::ClassLayout, {packing, size, type});
}

void set_field_data(QCallModule handle, Token field, const uint8_t* data, uint32_t size) {
  MetadataBuilder& builder = builder_of(handle);
  const std::vector<uint8_t> zeros(data == nullptr ? size : 0);
  builder.add(Table::FieldRva, {builder.add_data(data == nullptr ? Bytes(zeros) : Bytes(data, size)), field});
  add_flags(builder, column::field_flags, field, vm::field_flags::has_rva);
}

void set_constant(QCallModule handle, Token parent, uint32_t type, const uint8_t* value) {
  const auto element = static_cast<ElementType>(type);
  static constexpr uint8_t null_reference[4] = {};
  Bytes bytes = null_reference;
  if (vm::is_primitive(element)) bytes = {value, vm::find_primitive(element)->size};
  if (element == ElementType::String) {
    bytes = {value, std::u16string_view(reinterpret_cast<const char16_t*>(value)).size() * sizeof(char16_t)};
  }
  MetadataBuilder& builder = builder_of(handle);
  builder.add(Table::Constant, {type, parent, bytes});
  if (vm::table_of(parent) == Table::Field) add_flags(builder, column::field_flags, parent, field_has_default);
  if (vm::table_of(parent) == Table::Param) add_flags(builder, column::param_flags, parent, other_has_default);
  if (vm::table_of(parent) == Table::Property) add_flags(builder, column::property_flags, parent, other_has_default);
}

void set_import(QCallModule handle, const char16_t* library, const char16_t* entry_point, Token method,
                uint32_t flags) {
  MetadataBuilder& builder = builder_of(handle);
  builder.add(Table::ImplMap,
              {flags, method, Text(to_utf8(entry_point)), builder.intern(Table::ModuleRef, {Text(to_utf8(library))})});
  add_flags(builder, column::method_def_flags, method, vm::method_flags::pinvoke);
}

void set_body(QCallModule handle, Token method, Bool32 init_locals, const uint8_t* il, uint32_t il_size,
              const uint8_t* locals, uint32_t locals_size, uint32_t max_stack, const Handler* handlers,
              uint32_t handler_count, const int32_t*, int32_t) {
  if (il_size == 0) return;
  MetadataBuilder& builder = builder_of(handle);
  vm::IlBody body{{il, il_size}, static_cast<uint16_t>(std::min<uint32_t>(max_stack, UINT16_MAX)), init_locals != 0};
  const bool has_locals = locals_size > 1 && locals[1] != 0;  // The count follows the signature's kind.
  if (has_locals) body.locals_signature = builder.intern(Table::StandAloneSig, {Bytes(locals, locals_size)});
  for (const Handler& handler : std::span(handlers, handler_count)) {
    body.clauses.push_back({static_cast<vm::ExceptionClause::Kind>(handler.kind), handler.try_start, handler.try_end,
                            handler.handler_start, handler.handler_end, handler.filter_start, handler.catch_type});
  }
  builder.set(column::method_def_address, method, builder.add_data(vm::encode_il_body(body)));
}

void create_type(QCallModule handle, Token token, ObjectHandleOnStack result) {
  builder_of(handle).mark_complete(or_global(token));
  current_world().code->provider.retry_unresolved();
  result.set(vm::runtime_type_object(handle.module->resolve_type(or_global(token))));
}

}  // namespace

NativeList type_builder_natives() {
  static const Native natives[] = {
      native<&define_type>("TypeBuilder_DefineType"),
      native<&define_generic_parameter>("TypeBuilder_DefineGenericParam"),
      native<&define_method>("TypeBuilder_DefineMethod"),
      native<&define_field>("TypeBuilder_DefineField"),
      native<&define_parameter>("TypeBuilder_SetParamInfo"),
      native<&define_property>("TypeBuilder_DefineProperty"),
      native<&define_event>("TypeBuilder_DefineEvent"),
      native<&define_accessor>("TypeBuilder_DefineMethodSemantics"),
      native<&define_override>("TypeBuilder_DefineMethodImpl"),
      native<&define_attribute>("TypeBuilder_DefineCustomAttribute"),
      native<&add_interface>("TypeBuilder_AddInterfaceImpl"),
      native<&set_parent>("TypeBuilder_SetParentType"),
      native<&set_implementation_flags>("TypeBuilder_SetMethodImpl"),
      native<&set_field_offset>("TypeBuilder_SetFieldLayoutOffset"),
      native<&set_class_layout>("TypeBuilder_SetClassLayout"),
      native<&set_field_data>("ModuleBuilder_SetFieldRVAContent"),
      native<&set_constant>("TypeBuilder_SetConstantValue"),
      native<&set_import>("TypeBuilder_SetPInvokeData"),
      native<&set_body>("TypeBuilder_SetMethodIL"),
      native<&create_type>("TypeBuilder_TermCreateClass"),
  };
  return natives;
}

}  // namespace hunch::runtime
