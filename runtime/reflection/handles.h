#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/natives/native.h"
#include "runtime/natives/qcall.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/world.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/objects/reflection_objects.h"
#include "vm/objects/root.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

// Passing between the loader's records and the managed objects that stand for them.
//
// Any question to the loader may load an assembly, and so run the program's resolvers and a collection. A native
// therefore takes the records out of its objects first, and holds no unrooted reference afterwards. RuntimeType
// objects are the exception, since they never move.
namespace hunch::runtime {

using vm::Array;
using vm::Assembly;
using vm::CoreType;
using vm::ElementType;
using vm::FailureKind;
using vm::Field;
using vm::Method;
using vm::Module;
using vm::Object;
using vm::Root;
using vm::Table;
using vm::Token;
using vm::Type;
using vm::TypeList;
namespace column = vm::column;

inline vm::World& current_world() { return vm::Thread::current().world(); }

// These take a RuntimeType, an IRuntimeMethodInfo, a RuntimeAssembly and a RuntimeModule. Null gives null.
inline Type* type_of(Object* runtime_type) { return vm::type_of_runtime_type(runtime_type); }
Method* method_of(Object* method_info);
Assembly* assembly_of(Object* runtime_assembly);
Module* module_of(Object* runtime_module);

std::vector<Type*> types_of_handles(const intptr_t* handles, int32_t count);

// The one RuntimeAssembly or RuntimeModule. The first call allocates it.
Object* assembly_object(Assembly* assembly);
Object* module_object(Module* module);

// A new Type[] or RuntimeType[].
Array* new_type_array(TypeList types, CoreType element = CoreType::Type);
Array* new_byte_array(vm::Bytes bytes);

// Assembly.FullName.
std::string full_name_of(Assembly* assembly);

// The type that `name` spells, in the syntax of Type.GetType, as seen from `requester`. Throws if there is none.
Type* resolve_type_name(std::string_view name, Assembly* requester, Method* unsafe_accessor = nullptr);

// The method that called the public CoreLib method, such as Type.GetType, that wants to know its caller. With
// `levels_up`, a caller of that one. Null if the stack ends first.
Method* find_caller(uint32_t levels_up = 0);

// As StringComparison.OrdinalIgnoreCase has it. Unless both texts are ASCII, this runs managed code.
bool equal_ignoring_case(std::string_view left, std::string_view right);

// Throws a CoreLib exception that FailureKind does not list.
[[noreturn]] void throw_new(std::string_view namespace_name, std::string_view name, std::string_view message,
                            Object* inner = nullptr);

}  // namespace hunch::runtime
