#pragma once

// Types and signatures as the host sees them.

#include <string>
#include <string_view>

namespace hunch::vm {
class Method;
class Type;
}  // namespace hunch::vm

namespace hunch::runtime::api {

// "int(int, string)".
std::string signature_text(vm::Method* method);

// Signatures compare in this form, without their spaces.
std::string compact(std::string_view signature);

// See HUNCH_IS_PLAIN.
bool is_plain(vm::Type* type);

// Refuses a type that no object, box or variable can have.
void check_storable(vm::Type* type);

// Refuses a method that cannot be called as it is.
void check_callable(vm::Method* method);

}  // namespace hunch::runtime::api
