#include "vm/types/signature_decoder.h"

#include <fmt/core.h>

#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/recursion_guard.h"
#include "vm/loader/token_resolver.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

using enum ElementType;

ElementType peek_code(const ByteReader& reader) { return static_cast<ElementType>(reader.peek()); }
ElementType read_code(ByteReader& reader) { return static_cast<ElementType>(reader.byte()); }

bool is_modifier(ElementType code) {
  return code == RequiredModifier || code == OptionalModifier || code == InternalModifier;
}

void skip_modifier(ByteReader& reader) {
  if (read_code(reader) == InternalModifier) {
    reader.take(1 + sizeof(intptr_t));
  } else {
    reader.type_token();
  }
}

void expect_kind(ByteReader& reader, uint8_t kind) {
  if ((reader.byte() & signature_flags::kind_mask) != kind) fail_bad_image("a signature is of the wrong kind");
}

uint32_t read_count(ByteReader& reader, uint32_t limit, std::string_view things) {
  const uint32_t count = reader.count();
  if (count > limit) fail_bad_image(fmt::format("a signature has more than {} {}", limit, things));
  return count;
}

bool skip_types(ByteReader& reader, uint32_t count) {
  bool mentions_variable = false;
  for (uint32_t i = 0; i < count; ++i) mentions_variable |= skip_type(reader);
  return mentions_variable;
}

}  // namespace

void fail_deep_signature() {
  fail_bad_image(fmt::format("a signature contains itself, or is nested more than {} deep", limits::nesting));
}

MethodHeader read_method_header(ByteReader& reader) {
  MethodHeader header{.flags = reader.byte()};
  if ((header.flags & signature_flags::generic) != 0) header.generic_count = reader.compressed();
  header.parameter_count = read_count(reader, limits::parameters, "parameters");
  return header;
}

MethodHeader read_method_header(Bytes signature) {
  ByteReader reader(signature);
  return read_method_header(reader);
}

uint32_t read_array_shape(ByteReader& reader) {
  const uint32_t rank = reader.compressed();
  for (uint32_t sizes = reader.count(); sizes > 0; --sizes) reader.compressed();
  for (uint32_t bounds = reader.count(); bounds > 0; --bounds) reader.compressed();
  return rank;
}

bool skip_type(ByteReader& reader) {
  const RecursionGuard guard;
  if (guard.is_too_deep()) fail_deep_signature();
  skip_modifiers(reader);
  switch (const ElementType code = read_code(reader)) {
    case Pointer:
    case ByRef:
    case Vector:
    case Pinned:
    case Sentinel: return skip_type(reader);
    case ValueType:
    case Class:
    case TypeVariable:
    case MethodVariable: reader.compressed(); return code == MethodVariable;
    case Array: {
      const bool mentions_variable = skip_type(reader);
      read_array_shape(reader);
      return mentions_variable;
    }
    case GenericInstance: skip_type(reader); return skip_types(reader, reader.count());
    case FunctionPointer: return skip_types(reader, read_method_header(reader).parameter_count + 1);
    case Internal: reader.take(sizeof(intptr_t)); return false;
    default: return false;
  }
}

ElementType peek_field_type(Bytes signature) {
  ByteReader reader(signature);
  expect_kind(reader, signature_flags::field);
  skip_modifiers(reader);
  ElementType code = read_code(reader);
  if (code == GenericInstance) code = read_code(reader);
  if (code == String || code == ElementType::Object || code == Vector || code == Array) return Class;
  return code == FunctionPointer ? Pointer : code;
}

void skip_modifiers(ByteReader& reader) {
  while (is_modifier(peek_code(reader))) skip_modifier(reader);
}

std::vector<Type*> SignatureDecoder::modifiers(bool required) {
  std::vector<Type*> found;
  while (is_modifier(peek_code(reader_))) {
    const ElementType code = read_code(reader_);
    const bool is_required = code == InternalModifier ? reader_.byte() != 0 : code == RequiredModifier;
    Type* modifier = code == InternalModifier ? handle_type() : token_type();
    if (is_required == required) found.push_back(modifier);
  }
  return found;
}

Type* SignatureDecoder::type() {
  const RecursionGuard guard;
  if (guard.is_too_deep()) fail_deep_signature();
  skip_modifiers(reader_);
  switch (const ElementType code = read_code(reader_)) {
    case ValueType:
    case Class: return named_type(code);
    case TypeVariable: return variable(generics_.class_arguments);
    case MethodVariable: return variable(generics_.method_arguments);
    case Pointer: return type()->pointer_type();
    case ByRef: return type()->byref_type();
    case Pinned: return type();  // It means something only at the start of a local.
    case Vector: return type()->vector_type();
    case Array: {
      Type* element = type();
      return element->array_type(read_array_shape(reader_));
    }
    case GenericInstance: {
      Type* definition = type();
      if (definition->shared() == nullptr) fail_bad_image("a signature gives arguments to what is no class or struct");
      TypeBuffer buffer;
      return definition->instantiate(type_list(buffer));
    }
    case FunctionPointer: {
      TypeBuffer buffer;
      return Type::function_pointer(read_signature(buffer));
    }
    case Internal: return handle_type();
    default: return module_.world().primitive_type(code);
  }
}

// Layout trusts the code without resolving the token, so the two must agree.
Type* SignatureDecoder::named_type(ElementType code) {
  Type* type = token_type();
  if (code == ValueType ? !type->is_value_type() : !type->is_reference_type()) {
    fail_type_load(type, "a signature is wrong about whether it is a value type");
  }
  return type;
}

Type* SignatureDecoder::token_type() {
  const Token token = reader_.type_token();
  if (resolver_ != nullptr) return resolver_->resolve_type(token);
  used_context_ |= table_of(token) == Table::TypeSpec;
  return module_.resolve_type(token, generics_);
}

Type* SignatureDecoder::handle_type() {
  if (resolver_ == nullptr) fail_bad_image("a signature in a file holds a type handle");
  return Type::from_handle(reader_.read<intptr_t>());
}

Type* SignatureDecoder::variable(TypeList arguments) {
  const uint32_t index = reader_.compressed();
  if (index >= arguments.size()) fail_bad_image("a signature names a generic parameter that is not in scope");
  used_context_ = true;
  return arguments[index];
}

TypeList SignatureDecoder::type_list(TypeBuffer& buffer) {
  const std::span<Type*> types = buffer.take(reader_.count());
  for (Type*& item : types) item = type();
  return types;
}

Type* SignatureDecoder::field_type() {
  expect_kind(reader_, signature_flags::field);
  return type();
}

TypeList SignatureDecoder::method_instantiation(TypeBuffer& buffer) {
  expect_kind(reader_, signature_flags::method_instantiation);
  return type_list(buffer);
}

Signature SignatureDecoder::read_signature(TypeBuffer& buffer) {
  const MethodHeader header = read_method_header(reader_);
  const uint8_t kind = header.flags & signature_flags::kind_mask;
  Signature signature{
      .has_this =
          (header.flags & signature_flags::has_this) != 0 && (header.flags & signature_flags::explicit_this) == 0,
      .convention =
          kind == signature_flags::property ? CallingConvention::Managed : static_cast<CallingConvention>(kind),
  };
  if (signature.convention > CallingConvention::VarArg && signature.convention != CallingConvention::Unmanaged) {
    fail_bad_image("a signature is of the wrong kind");
  }
  if (signature.is_unmanaged()) {
    for (const Type* modifier : modifiers(false)) {
      signature.suppresses_gc_transition |=
          modifier->is_named("System.Runtime.CompilerServices", "CallConvSuppressGCTransition");
    }
  }
  signature.return_type = type();
  const std::span<Type*> parameters = buffer.take(header.parameter_count);
  for (Type*& parameter : parameters) {
    if (peek_code(reader_) == Sentinel) reader_.byte();
    parameter = type();
    if (parameter->is_void()) fail_bad_image("a parameter is of type void");
  }
  signature.parameters = parameters;
  return signature;
}

const Signature* SignatureDecoder::method_signature(LoadContext& context) {
  TypeBuffer buffer;
  Signature signature = read_signature(buffer);
  signature.parameters = context.copy(signature.parameters);
  return context.make<Signature>(signature);
}

std::span<const LocalVariable> SignatureDecoder::locals(LoadContext& context) {
  expect_kind(reader_, signature_flags::locals);
  const std::span<LocalVariable> variables =
      context.array<LocalVariable>(read_count(reader_, limits::locals, "locals"));
  for (LocalVariable& variable : variables) {
    skip_modifiers(reader_);
    variable.is_pinned = peek_code(reader_) == Pinned;
    if (variable.is_pinned) reader_.byte();
    variable.type = type();
    if (variable.type->is_void()) fail_bad_image("a local variable is of type void");
  }
  return variables;
}

}  // namespace hunch::vm
