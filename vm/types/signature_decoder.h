#pragma once

#include <vector>

#include "vm/metadata/byte_reader.h"
#include "vm/types/type_buffer.h"

namespace hunch::vm {

class LoadContext;
class Module;
class TokenResolver;
struct LocalVariable;

// What precedes the types in a method's or a property's signature.
struct MethodHeader {
  uint8_t flags;  // See signature_flags.
  uint32_t generic_count;
  uint32_t parameter_count;
};

MethodHeader read_method_header(ByteReader& reader);
MethodHeader read_method_header(Bytes signature);

[[noreturn]] void fail_deep_signature();

// Moves past one type and its modifiers, resolving nothing. Returns whether it mentions a method's generic parameter.
bool skip_type(ByteReader& reader);

void skip_modifiers(ByteReader& reader);

// Moves past the rank and bounds that follow an array's element type, and returns the rank.
uint32_t read_array_shape(ByteReader& reader);

// How a field is stored, without resolving its type: Class for any reference, Pointer for any unmanaged pointer,
// and otherwise the type's own code.
ElementType peek_field_type(Bytes signature);

// Turns a signature (ECMA-335 II.23.2) into exact types. Custom modifiers do not affect which type is meant.
class SignatureDecoder {
 public:
  SignatureDecoder(Module& module, Bytes signature, const GenericContext& generics)
      : module_(module), reader_(signature), generics_(generics) {}

  // For a signature built at run time, which may hold type handles and whose tokens `resolver` knows.
  SignatureDecoder(Module& module, Bytes signature, TokenResolver& resolver)
      : module_(module), reader_(signature), resolver_(&resolver) {}

  Type* type();
  Type* field_type();
  TypeList method_instantiation(TypeBuffer& buffer);

  // These results live in `context`.
  const Signature* method_signature(LoadContext& context);
  std::span<const LocalVariable> locals(LoadContext& context);

  // Reads the modifiers that precede a type, and returns the required or the optional ones.
  std::vector<Type*> modifiers(bool required);

  // Whether what was decoded so far depends on the generic context.
  bool used_context() const { return used_context_; }
  ByteReader& reader() { return reader_; }

 private:
  Type* named_type(ElementType code);
  Type* token_type();
  Type* handle_type();
  Type* variable(TypeList arguments);
  TypeList type_list(TypeBuffer& buffer);
  Signature read_signature(TypeBuffer& buffer);

  Module& module_;
  ByteReader reader_;
  GenericContext generics_;
  TokenResolver* resolver_ = nullptr;
  bool used_context_ = false;
};

}  // namespace hunch::vm
