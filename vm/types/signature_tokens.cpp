#include "vm/types/signature_tokens.h"

#include "vm/loader/recursion_guard.h"
#include "vm/metadata/flags.h"
#include "vm/types/signature_decoder.h"

namespace hunch::vm {
namespace {

using enum ElementType;

struct Splitter {
  void tagged() {
    const uint8_t kind = reader.peek() & signature_flags::kind_mask;
    if (kind == signature_flags::field) {
      reader.byte();
      type();
    } else if (kind == signature_flags::locals || kind == signature_flags::method_instantiation) {
      reader.byte();
      types(reader.count());
    } else {
      types(read_method_header(reader).parameter_count + 1);
    }
  }

  void types(uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) type();
  }

  void type() {
    const RecursionGuard guard;
    if (guard.is_too_deep()) fail_deep_signature();
    switch (static_cast<ElementType>(reader.byte())) {
      case RequiredModifier:
      case OptionalModifier: token(); return type();
      case Pointer:
      case ByRef:
      case Vector:
      case Pinned:
      case Sentinel: return type();
      case ValueType:
      case Class: return token();
      case TypeVariable:
      case MethodVariable: reader.compressed(); return;
      case Array:
        type();
        read_array_shape(reader);
        return;
      case GenericInstance: type(); return types(reader.count());
      case FunctionPointer: return tagged();
      default: return;
    }
  }

  void token() {
    visit_bytes({unvisited, reader.position()});
    visit_token(reader.type_token());
    unvisited = reader.position();
  }

  ByteReader reader;
  const uint8_t* unvisited;
  FunctionRef<void(Bytes)> visit_bytes;
  FunctionRef<void(Token)> visit_token;
};

}  // namespace

void split_signature(Bytes signature, SignatureForm form, FunctionRef<void(Bytes)> visit_bytes,
                     FunctionRef<void(Token)> visit_token) {
  Splitter splitter{ByteReader(signature), signature.data(), visit_bytes, visit_token};
  form == SignatureForm::Type ? splitter.type() : splitter.tagged();
  visit_bytes({splitter.unvisited, signature.data() + signature.size()});
}

}  // namespace hunch::vm
