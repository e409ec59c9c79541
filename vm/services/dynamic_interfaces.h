#pragma once

#include "vm/types/casting.h"

// An object that implements IDynamicInterfaceCastable may claim interfaces that its class lacks. It is asked at every
// such cast. A call lands in a DynamicInterface stub, which asks it for an interface that holds the bodies. A delegate
// asks when it is made.
namespace hunch::vm {

class Method;
class Type;
struct Object;

// Whether `object`, which is not null, can be cast to `target`. It may run the program's code, so a collection may run.
// `must_pass` tells an object that is asked that it may throw its own exception.
bool passes_cast(Object* object, Type* target, bool must_pass, Remember remember = Remember::Always);

// The body that `object` supplies for a method of an interface that it claims. As on .NET, the first answer
// serves its whole class. It may run the program's code.
Method* find_dynamic_target(Object* object, Method* declaration);

}  // namespace hunch::vm
