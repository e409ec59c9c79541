#pragma once

// What .NET demands of generic definitions (ECMA-335 II.9). These throw a TypeLoad failure.
namespace hunch::vm {

class Method;
class Type;

// Variant parameters stand only where they may, no parameter is its own bound, and the bases do not grow without end.
void check_generic_definition(Type* definition);
void check_generic_method(Method* definition);

// No two interfaces that the definition of `type` declares become the same one.
void check_interfaces_stay_distinct(Type* type);

}  // namespace hunch::vm
