#pragma once

// An object that implements IDynamicInterfaceCastable may claim interfaces that its class lacks. It is asked at every
// such cast. A call lands in a DynamicInterface stub, which asks it for an interface that holds the bodies.
namespace hunch::vm {

class Method;
class Type;
class World;
struct Object;

// Whether `object`, which is not null, can be cast to `target`. It may run the program's code, so a collection may run.
// `must_pass` tells an object that is asked that it may throw its own exception.
bool passes_cast(Object* object, Type* target, bool must_pass);

// static RuntimeType(IDynamicInterfaceCastable, RuntimeType): the interface whose bodies serve the one given.
Method* dynamic_implementation_finder(World& world);

}  // namespace hunch::vm
