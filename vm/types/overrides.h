#pragma once

#include <string_view>

#include "base/function_ref.h"

// What fills the slots of a class. Every function here deals in uninstantiated methods.
namespace hunch::vm {

class Method;
class Type;

// The body of the first MethodImpl row of `type` whose declaration has that name and `matches`; or null.
Method* find_explicit_override(Type* type, std::string_view name, FunctionRef<bool(Method*)> matches);
Method* find_explicit_override(Type* type, Method* declaration);

// What a virtual call to `method`, of `receiver` or of one of its base classes, runs. It may be abstract.
Method* find_override(Type* receiver, Method* method);

}  // namespace hunch::vm
