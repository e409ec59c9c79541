#pragma once

// The managed objects that stand for the loader's records.
namespace hunch::vm {

class Field;
class Method;
class Type;
struct Object;

// The one RuntimeType of `type`. It is frozen, so any thread may ask for it in any mode. Loads the type.
Object* runtime_type_object(Type* type);
Type* type_of_runtime_type(Object* runtime_type);  // Null for null.

// What a RuntimeMethodHandle and a RuntimeFieldHandle wrap. Each call allocates on the heap.
Object* runtime_method_stub_object(Method* method);
Object* runtime_field_stub_object(Field* field);

}  // namespace hunch::vm
