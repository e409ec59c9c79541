#pragma once

namespace hunch::vm {

class Method;
class Type;

// What a virtual call to `declaration` runs on an object of exactly `receiver`. A method of a value type comes back
// as its Unboxing stub. The answer is left in the receiver's lookup table, where machine code looks for it. A method
// that is not virtual is its own answer.
//
// Throws EntryPointNotFound or AmbiguousImplementation if there is no single implementation.
Method* resolve_virtual(Type* receiver, Method* declaration);

// The same answer, not cached.
Method* find_callee(Type* receiver, Method* declaration);

// The same answer, never a stub and not cached; null if `receiver` has no implementation.
Method* find_implementation(Type* receiver, Method* declaration);

// Like find_implementation, but the answer may be abstract.
Method* find_target(Type* receiver, Method* declaration);

// What a call to `method` that is not virtual runs: itself, unless a MethodImpl row of its own class replaces it.
Method* resolve_direct(Method* method);

// The target of a call with the prefix `constrained. constraint`. For a static virtual method it is the
// implementation. For an instance method it is a value type's own implementation, which takes the unboxed value;
// or null, if the call must go through a reference: the one that is there, or a new box.
Method* resolve_constrained(Type* constraint, Method* declaration);

// Whether a call to it goes through a vtable. The others go through lookup tables.
bool has_vtable_slot(const Method* declaration);

// What an awaited call of a delegate runs, given its method pointer and the awaited form of its Invoke. The answer is
// added to the lookup table of the delegate's class, under that pointer.
Method* resolve_awaited_delegate(Method* target, Method* invoke);

}  // namespace hunch::vm
