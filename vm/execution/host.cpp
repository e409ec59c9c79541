#include "vm/execution/host.h"

#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {

bool is_host_function(Method* method) {
  return method->world().host != nullptr && method->kind() == MethodKind::Defined &&
         !method->module()->is_core_library() && !method->is_pinvoke() && !method->is_abstract() &&
         !method->is_runtime_implemented() && method->body() == nullptr;
}

std::vector<Type*> argument_types(Method* method) {
  const Signature& signature = method->signature();
  std::vector<Type*> types(signature.parameters.begin(), signature.parameters.end());
  Type* owner = method->owner();
  if (signature.has_this) types.insert(types.begin(), owner->is_value_type() ? owner->byref_type() : owner);
  return types;
}

}  // namespace hunch::vm
