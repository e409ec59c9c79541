#pragma once

#include "vm/types/method.h"

namespace hunch::vm {

// Makes method records.
class MethodFactory {
 public:
  // New records, which the owner caches.
  static Method* define(Type* owner, Token method_def);
  static Method* define_array_method(Type* array, uint32_t index);
  static uint32_t array_method_count(const Type* array);

  static Method* define_dynamic(LoadContext& context, Type* owner, std::string_view name, const Signature* signature,
                                TokenResolver* resolver);

  // Interned records.
  static Method* instantiate(Method* generic, TypeList arguments);
  static Method* stub(Method* target, StubKind kind);

 private:
  static Method* make(Type* owner, LoadContext& context, MethodKind kind, std::string_view name);
};

// The signature that StubKind describes. It lives in the target's context.
const Signature* make_stub_signature(Method* target, StubKind kind);

}  // namespace hunch::vm
