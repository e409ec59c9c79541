#pragma once

// CoreLib trusts its runtime, and reads what a native gives it with no cast. An object of the wrong class then fails
// far from its cause, or silently. In checked mode (see base/checked_mode.h) every call of a native is followed by
// these checks, of its result and of each object that it could have stored into.
namespace hunch::vm {

class Method;
class Type;
struct Object;

// Aborts unless `object` is null or a `declared`, and the fields and elements of it and of what it refers to hold what
// their declarations say. `declared` may be null, to check only those. May collect.
void check_declared_type(Object* object, Type* declared, Method* native);

// An ObjectHandleOnStack forgets the type of its variable, so the thread remembers the newest few. Both are leaves.
void note_declared_type(const void* variable, Type* type);
Type* declared_type_of(const void* variable);

}  // namespace hunch::vm
