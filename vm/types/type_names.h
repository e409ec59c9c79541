#pragma once

#include <string>
#include <vector>

#include "base/function_ref.h"
#include "vm/metadata/byte_reader.h"

// Types as reflection spells them. Type::display_name() spells them as C# does.
namespace hunch::vm {

class Assembly;
class Method;
class Module;
class Type;

using AssemblyNamer = FunctionRef<std::string(Assembly*)>;

// Type.Name: "List`1", "Int32[]".
std::string simple_name(Type* type);

// The namespace and the enclosing types too, but no arguments: "System.Collections.Generic.List`1+Enumerator".
std::string qualified_definition_name(Type* type);

// As Type.ToString(), but the outermost type lacks the types around it: "Enumerator[System.Int32]".
std::string unnested_name(Type* type);

// Type.FullName, in which each generic argument carries the name of its assembly.
std::string serialized_name(Type* type, AssemblyNamer name_of);

// "Space.Owner.Name(Int32, System.String)".
std::string name_with_parameters(Method* method);

// Empty for one that has none.
std::vector<const char*> parameter_names(Method* method);

// "Void Owner.Name(Int32, System.String)", for a method that `signature` names and `owner` lacks.
std::string describe_method_reference(Module& module, Type* owner, std::string_view name, Bytes signature);

}  // namespace hunch::vm
