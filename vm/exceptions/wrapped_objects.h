#pragma once

// IL may throw any object. One that is not an Exception travels in a RuntimeWrappedException, and a clause sees the
// wrapper only if its assembly asks for that, as C#'s do.
namespace hunch::vm {

class Method;
struct Object;

// May collect.
Object* wrap_unless_exception(Object* thrown);

bool is_wrapper(const Object* exception);

// What a clause of `method` tests and catches, when `wrapper` is thrown.
Object* unwrap_for(const Method* method, Object* wrapper);

}  // namespace hunch::vm
