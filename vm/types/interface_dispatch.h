#pragma once

// What implements the methods of interfaces. Every function here deals in uninstantiated methods.
namespace hunch::vm {

class Method;
class Type;

// What a call to `declaration` runs on `receiver`, or null. It may be abstract. Throws AmbiguousImplementation if
// default implementations conflict.
Method* find_interface_implementation(Type* receiver, Method* declaration);

// The method that a class or one of its bases offers for exactly `declaration`, before any override of it; or null.
Method* find_class_implementation(Type* receiver, Method* declaration);

// Whether an interface of `receiver` speaks for `declaration`, if only to take a body away or to conflict with another.
bool has_default_implementation(Type* receiver, Method* declaration);

}  // namespace hunch::vm
