#pragma once

#include "base/function_ref.h"
#include "vm/metadata/byte_reader.h"

namespace hunch::vm {

// A TypeSpec's signature is a bare type. Every other says in its first byte what it is.
enum class SignatureForm : uint8_t { Type, Tagged };

// Cuts a signature of a file into the tokens that it names and the bytes around them, in order. Resolves nothing.
void split_signature(Bytes signature, SignatureForm form, FunctionRef<void(Bytes)> visit_bytes,
                     FunctionRef<void(Token)> visit_token);

}  // namespace hunch::vm
