#pragma once

#include <string>
#include <string_view>

// Holds the running code to the class library's contract (vm/contract/): in checked mode, finding or replacing a part
// of CoreLib by a name that the table lacks is an internal error, which prints the row to add.
namespace hunch::vm {

class Field;
class Method;
class Type;
class World;

// The type that a row names, or null.
Type* find_contract_type(World& world, std::string_view name);

// As a row spells them: "static Setup(names: char**, count: int): void" and "_target: object".
std::string contract_text(Method* method);
std::string contract_text(Field* field);

// From now on, in this process. Each way of starting a runtime calls this in checked mode. Unit tests do not, and so
// may look up what they please.
void enforce_contract();

// Each does nothing for what is not CoreLib's.
void check_named_type(Type* type);
void check_named_method(Method* method);
void check_named_field(Field* field);
void check_intrinsic(Method* method);

}  // namespace hunch::vm
