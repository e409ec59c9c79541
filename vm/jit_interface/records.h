#pragma once

#include <string_view>

#include "base/function_ref.h"
#include "vm/code/native_binding.h"
#include "vm/dispatch/delegate_binding.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/jit_interface/assumptions.h"
#include "vm/jit_interface/classes.h"
#include "vm/jit_interface/layouts.h"
#include "vm/loader/library_version.h"
#include "vm/loader/token_resolver.h"
#include "vm/metadata/il_reader.h"
#include "vm/services/dynamic_interfaces.h"
#include "vm/types/casting.h"
#include "vm/types/contract_check.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/validation/operand_checks.h"

// What the importer and the inliner may know of a program: the records of its types, methods and fields, and what its
// tokens mean. Asking may load, and so may throw a Failure. A World, a Module or a LoadContext is only an address here.
namespace hunch::vm {

// CoreLib's types. `full_name` has the namespace.
Type* core_type(World& world, CoreType id);
Type* find_core_type(World& world, std::string_view namespace_name, std::string_view name);
Type* find_core_type(World& world, std::string_view full_name);
bool is_in_core_library(const Method* method);
bool is_core_library(const Module* module);

// `<Module>`, whose class constructor is the module's initializer.
Type* global_type(Module* module);

NativeBinding native_of(Method* method);

bool has_code(const Method* method);
bool is_contained(const World& world);
bool can_be_embedded();  // Whether another process with this build of the runtime might be contained.

// The address of the class's frozen RuntimeType.
int64_t type_object_address(Type* type);

// Calls `function` with the program's resolvers out of reach: loading that would need them fails provisionally.
void without_managed_code(FunctionRef<void()> function);

// Where the one string with this text is, for as long as `user` lasts. Exactly one member is set.
struct LiteralPlace {
  const void* frozen;
  const void* cell;  // A root that refers to it.
};
LiteralPlace place_literal(LoadContext& user, std::u16string_view text);

// Keeps a failure to load for as long as `thrower`, whose code is to throw it.
const StoredFailure* store_failure(Assumptions& assumptions, Method* thrower, const Failure& failure);

}  // namespace hunch::vm
