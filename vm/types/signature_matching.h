#pragma once

#include "vm/metadata/byte_reader.h"
#include "vm/metadata/token.h"
#include "vm/types/signature.h"

namespace hunch::vm {

class Method;
class Module;

// A signature, the module that gives its tokens meaning, and what its class variables stand for.
struct SignatureView {
  Module* module;
  Bytes blob;
  TypeList class_arguments;
};

SignatureView signature_of(const Type* owner, Token method);
SignatureView signature_of(const Method* method);

// Whether two signatures of methods or of fields are the same, custom modifiers included. Method variables match by
// position. It resolves a type's token only when the names agree, so a search among overloads loads no assembly that
// only the other overloads need.
bool signatures_match(const SignatureView& left, const SignatureView& right);

// The same for two methods, but for their results.
bool parameters_match(const SignatureView& left, const SignatureView& right);

}  // namespace hunch::vm
