#pragma once

#include <atomic>
#include <unordered_set>
#include <vector>

#include "vm/metadata/metadata.h"
#include "vm/types/core_types.h"
#include "vm/types/signature.h"

namespace hunch::vm {

class Assembly;
struct SlotMap;

// What a TypeDef row says, and what follows from it whatever the type's arguments.
struct TypeDefinition {
  QualifiedName name;
  TokenRange fields;
  TokenRange methods;
  std::atomic<Token> class_constructor = 0;  // 0 until it is looked for; row 0 if there is none.
  std::atomic<const SlotMap*> slots = nullptr;
  std::atomic<const uint32_t*> overridden_names = nullptr;  // A hash for each of its MethodImpl rows.
  std::atomic<const TypeList*> declared_interfaces = nullptr;
};

struct PrimitiveType {
  ElementType element;
  CoreType id;
  uint8_t size;
  std::string_view keyword;  // In C#.
};

inline constexpr PrimitiveType primitive_types[] = {
    {ElementType::I4, CoreType::Int32, 4, "int"},         {ElementType::Void, CoreType::Void, 1, "void"},
    {ElementType::Boolean, CoreType::Boolean, 1, "bool"}, {ElementType::Char, CoreType::Char, 2, "char"},
    {ElementType::U1, CoreType::Byte, 1, "byte"},         {ElementType::I, CoreType::IntPtr, 8, "nint"},
    {ElementType::U, CoreType::UIntPtr, 8, "nuint"},      {ElementType::U4, CoreType::UInt32, 4, "uint"},
    {ElementType::I8, CoreType::Int64, 8, "long"},        {ElementType::U8, CoreType::UInt64, 8, "ulong"},
    {ElementType::I2, CoreType::Int16, 2, "short"},       {ElementType::U2, CoreType::UInt16, 2, "ushort"},
    {ElementType::I1, CoreType::SByte, 1, "sbyte"},       {ElementType::R4, CoreType::Single, 4, "float"},
    {ElementType::R8, CoreType::Double, 8, "double"},
};

// Null unless `element` is a primitive or void.
const PrimitiveType* find_primitive(ElementType element);

QualifiedName core_type_name(CoreType id);

// Null if `enclosing` has no such type.
Type* find_nested_type(Type* enclosing, QualifiedName name);

// Gathers the interfaces of `owner` without repeats. Throws a TypeLoad failure if there are too many.
class InterfaceList {
 public:
  InterfaceList(Type* owner, TypeList distinct) : owner_(owner), items_(distinct.begin(), distinct.end()) {}

  void add(Type* interface);
  TypeList items() const { return items_; }

 private:
  Type* owner_;
  std::vector<Type*> items_;
  std::unordered_set<Type*> index_;  // Empty while they are few.
};

// The types that the InterfaceImpl rows of a definition name.
std::vector<Type*> listed_interfaces(Type* definition);

// The interfaces that a definition lists and those that they extend, in the terms of its own parameters. It leaves
// out what the definition only inherits from its parent.
TypeList declared_interfaces(Type* definition);

// The GenericParam row's flags (see generic_parameter_flags).
uint32_t generic_parameter_attributes(const Type* parameter);

// Each throws a TypeLoad failure.
[[noreturn]] void fail_missing_type(QualifiedName name, const Assembly& assembly);
[[noreturn]] void fail_type_load(Type* type, std::string_view reason);
// For a RecursionGuard that is too deep, of which `circle` is the likely cause.
[[noreturn]] void fail_too_deep(Type* type, std::string_view circle);

}  // namespace hunch::vm
