#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "gc/contract.h"
#include "vm/metadata/flags.h"
#include "vm/metadata/token.h"
#include "vm/types/core_types.h"
#include "vm/types/signature.h"

// One record stands for each exact type, so types compare by address. `List<string>` and `List<object>` share only
// their definition.
//
// Making the record loads nothing else: it knows its name, its category and its arguments. The parent, interfaces,
// members and layout each load when first asked for. That is why `class Order<T> : Entity<Order<T>>` needs no special
// care, and why only a struct that contains itself or a class that derives from itself is circular.
//
// No lock is held while loading (see publish.h), so any thread may ask anything, and any question may throw a Failure.
//
// An object's first word points at this record, and CoreLib reads its first 64 bytes as a MethodTable.
namespace hunch::vm {

class Field;
class LoadContext;
class Method;
class Module;
class World;
struct LookupTable;
struct NativeLayout;
struct Object;
struct SuspensionPoint;
struct TypeDefinition;
struct ValueLayout;

// Where the collector finds pointers: sorted offsets from the first field byte of an object or of an unboxed value.
struct GcMap {
  std::span<const uint32_t> references;
  std::span<const uint32_t> byrefs;
};

// The bits of Type::flags, as CoreLib defines them.
namespace method_table {
constexpr uint32_t has_component_size = 0x80000000;  // The low 16 bits are then that size, and not flags.
constexpr uint32_t contains_generic_variables = 0x20000000;
constexpr uint32_t contains_references = 0x01000000;
constexpr uint32_t has_finalizer = 0x00100000;
constexpr uint32_t category_mask = 0xF0000;
constexpr uint32_t category_struct = 0x40000;
constexpr uint32_t category_nullable = 0x50000;
constexpr uint32_t category_enum = 0x60000;
constexpr uint32_t category_primitive = 0x70000;
constexpr uint32_t category_array = 0x80000;
constexpr uint32_t category_vector = 0xA0000;
constexpr uint32_t category_interface = 0xC0000;
constexpr uint32_t byref_like = 0x1000;
constexpr uint32_t has_default_constructor = 0x200;
constexpr uint32_t generic_instantiation = 0x10;
constexpr uint32_t generic_definition = 0x30;
}  // namespace method_table

class Type {
 public:
  // CoreLib's MethodTableAuxiliaryData.
  struct AuxiliaryData {
    std::atomic<uint32_t> flags;
    void* unused;
    std::atomic<Object*> exposed_object;
  };

  // Managed code and machine code read the data from here to `initialization_state`, after ensure_loaded().
  uint32_t flags = 0;
  uint32_t base_size = 0;  // Field bytes + 16; 22 for a string, 24 for a vector, 24 + 8 * rank for another array.
  std::atomic<Object*> exposed_object = nullptr;  // Its RuntimeType, or null: see runtime_type_object().
  std::atomic<Type*> loaded_parent = nullptr;
  gc::ReferenceMap references;  // gc_map().references, in the form that the collector reads.
  AuxiliaryData* auxiliary_data = &auxiliary_;
  std::atomic<const void*>* vtable = nullptr;  // Of code. A slot is World::resolve_stub until its first call.
  union {
    intptr_t element_handle = 0;            // Arrays: element()->handle(), which for objects is the Type* itself.
    Type* const* const* nullable_argument;  // Nullable<T>: leads to T.
  };
  uint32_t nullable_value_offset = 0;
  uint32_t nullable_value_size = 0;
  std::atomic<LookupTable*> lookup_table;         // Never null.
  std::atomic<uint8_t> initialization_state = 0;  // 0 until the class constructor starts, 1 once it has finished.

  // Computes the layout and the data above. It must precede the type's first instance.
  void ensure_loaded() {
    if (!is_loaded()) load();
  }
  bool is_loaded() const { return is_loaded_.load(std::memory_order_acquire); }

  // CoreLib's TypeHandle: this address, tagged unless the type is a class, a value type or an array.
  intptr_t handle() const { return reinterpret_cast<intptr_t>(this) | (is_type_desc() ? type_desc_tag : 0); }
  static Type* from_handle(intptr_t handle) { return reinterpret_cast<Type*>(handle & ~type_desc_tag); }

  World& world() const;
  LoadContext& context() const { return *context_; }
  Module* module() const { return module_; }  // For an array or a pointer, that of its element.
  Token token() const { return token_; }      // A TypeDef, a GenericParam, or 0.

  std::string_view name() const;            // As in metadata: "List`1". Empty for arrays, pointers and byrefs.
  std::string_view namespace_name() const;  // Empty for a nested type.
  std::string display_name();               // As in C#, without namespaces: "Dictionary<int, string>.Enumerator".
  std::string full_name();  // As Type.ToString() has it: "System.Collections.Generic.List`1[System.Int32]".
  Type* enclosing_type();   // The definition that it is nested in, or null.
  bool is(CoreType core_type) const;
  bool is_named(std::string_view namespace_name, std::string_view name) const;
  bool has_attribute(std::string_view namespace_name, std::string_view name) const;

  // A primitive's own code, Void, Pointer, ByRef, FunctionPointer, Vector, Array, TypeVariable or MethodVariable.
  // Every other type is Class or ValueType, including string, object, enums and TypedReference.
  ElementType element_type() const { return element_type_; }
  ElementType underlying_element_type() {
    return !is_enum() ? element_type_ : is_loaded() ? enum_element_type_ : enum_underlying_type()->element_type_;
  }
  Type* underlying_type() { return is_enum() ? enum_underlying_type() : this; }

  uint32_t attributes() const { return attributes_; }           // See type_flags.
  bool is_value_type() const { return has(Trait::ValueType); }  // Includes primitives and void, but not pointers.
  bool is_reference_type() const { return element_type_ == ElementType::Class || is_array(); }
  bool is_primitive() const { return vm::is_primitive(element_type_); }
  bool is_void() const { return element_type_ == ElementType::Void; }
  bool is_enum() const { return has(Trait::Enum); }
  bool is_nullable() const { return has(Trait::Nullable); }
  bool is_byref_like() const { return has(Trait::ByRefLike); }
  bool is_delegate() const { return has(Trait::Delegate); }
  bool is_string() const { return has(Trait::String); }
  bool is_interface() const { return (attributes_ & type_flags::is_interface) != 0; }
  bool is_abstract() const { return (attributes_ & type_flags::is_abstract) != 0; }
  bool is_sealed() const { return (attributes_ & type_flags::is_sealed) != 0; }  // Arrays too, though covariant.
  bool is_before_field_init() const { return (attributes_ & type_flags::before_field_init) != 0; }
  bool is_array() const { return is_vector() || element_type_ == ElementType::Array; }
  bool is_vector() const { return element_type_ == ElementType::Vector; }
  bool is_pointer() const { return element_type_ == ElementType::Pointer; }
  bool is_byref() const { return element_type_ == ElementType::ByRef; }
  bool is_function_pointer() const { return element_type_ == ElementType::FunctionPointer; }
  bool is_generic_parameter() const {
    return element_type_ == ElementType::TypeVariable || element_type_ == ElementType::MethodVariable;
  }
  bool is_type_desc() const { return has(Trait::TypeDesc); }
  bool has_variance() const { return has(Trait::Variance); }
  bool contains_generic_parameters() const { return has(Trait::Open); }

  Type* element() const { return element_; }  // Of an array, a pointer or a byref; otherwise null.
  uint32_t rank() const { return rank_; }
  uint32_t generic_parameter_index() const;
  const Signature& function_signature() const { return *function_signature_; }
  Type* vector_type();
  Type* array_type(uint32_t rank);  // Never a vector: rank 1 is T[*].
  Type* pointer_type();
  Type* byref_type();
  static Type* function_pointer(const Signature& signature);

  // The instantiation of a generic definition is its own parameters. A type that is not generic is its own definition.
  TypeList instantiation() const { return {arguments_, argument_count_}; }
  Type* definition() const { return definition_; }
  bool is_generic_definition() const { return argument_count_ != 0 && definition_ == this; }
  Type* instantiate(TypeList arguments);  // Does not check constraints.
  Type* instantiate(Type* argument) { return instantiate({&argument, 1}); }
  Type* substitute(const GenericContext& generics);  // This type with its variables replaced.
  GenericContext generic_context() const { return {instantiation(), {}}; }

  Type* parent();                         // Null for object, interfaces, pointers, byrefs and generic parameters.
  TypeList interfaces();                  // All of them, the parent's first.
  Type* find_ancestor(Type* definition);  // This type or the base class that has that definition, or null.

  // The bytes that a variable of this type takes: 8 for a reference.
  uint32_t value_size() { return is_value_type() ? field_bytes() : is_void() ? 0 : sizeof(void*); }
  uint32_t alignment() { return is_value_type() ? loaded()->alignment_ : sizeof(void*); }
  uint32_t field_bytes() { return loaded()->field_bytes_; }  // Of an object or a value; inherited fields count.
  uint32_t component_size() const { return (flags & method_table::has_component_size) != 0 ? flags & 0xFFFF : 0; }

  // Whether an instance holds references or byrefs; for an array, whether its elements do.
  bool contains_references() { return (loaded()->flags & method_table::contains_references) != 0 || has_byrefs(); }
  bool has_finalizer() { return (loaded()->flags & method_table::has_finalizer) != 0; }

  // For an array, the map of one element. A plain read: the type must be loaded.
  const GcMap& gc_map() const { return gc_map_; }

  bool has_explicit_layout() const { return (attributes_ & type_flags::explicit_layout) != 0; }
  bool has_declared_size() const;
  uint32_t inline_array_length() const;  // 0 unless it is an inline array.

  // Whether the fields may overlap, or leave out bytes that matter, so that a copy must take the whole value.
  bool has_opaque_layout() const { return has_explicit_layout() || has_declared_size() || inline_array_length() != 0; }

  // Members are those that the type itself declares, in metadata order.
  std::span<Field> fields();  // Static and literal ones too.
  std::span<Field* const> instance_fields() { return loaded()->instance_fields_; }
  uint32_t method_count() const;
  Method* method_at(uint32_t index);
  uint32_t index_of(const Method* method);
  Method* method_for(Token definition);
  Field* field_for(Token definition);

  // These search base classes too, and throw MissingMethod or MissingField; the `try_` forms return null.
  static constexpr int any_count = -1;
  Method* find_method(std::string_view name, int parameter_count = any_count);
  Method* find_method(std::string_view name, TypeList parameters);
  Method* try_find_method(std::string_view name, int parameter_count = any_count);
  Field* find_field(std::string_view name);
  Field* try_find_field(std::string_view name);

  Method* class_constructor();    // Or null.
  Method* default_constructor();  // Of any visibility, or null.
  uint32_t vtable_size();

  // What all instantiations of its definition share. Null for arrays and for what is_type_desc().
  TypeDefinition* shared() const { return shared_; }

  // Null unless the runtime made this class, for the continuations of one await.
  const SuspensionPoint* suspension_point() const { return suspension_point_; }

  std::atomic<const NativeLayout*> known_native_layout = nullptr;  // See native_layout().
  std::atomic<const ValueLayout*> known_value_layout = nullptr;    // See layout_of().
  std::atomic<uint64_t> known_name_hash = 0;                       // Of the name that it has in any process.

 private:
  friend class TypeFactory;
  friend class TypeLoader;

  static constexpr intptr_t type_desc_tag = 2;

  enum class Trait : uint8_t { ValueType, Enum, Nullable, ByRefLike, Delegate, String, Variance, Open, TypeDesc };

  Type(LoadContext& context, Module* module, ElementType element_type);

  bool has(Trait trait) const { return (traits_ >> static_cast<int>(trait) & 1) != 0; }
  void set(Trait trait) { traits_ |= 1 << static_cast<int>(trait); }
  bool has_byrefs() const { return !gc_map_.byrefs.empty(); }
  Type* loaded() {
    ensure_loaded();
    return this;
  }
  void load();
  Type* enum_underlying_type();
  Type* find_parent();
  TypeList find_interfaces();

  std::atomic<bool> is_loaded_ = false;
  ElementType element_type_;
  ElementType enum_element_type_{};  // Once loaded.
  uint8_t rank_ = 0;
  uint16_t traits_ = 0;
  uint16_t alignment_ = 0;
  uint16_t depth_ = 0;  // Of the arguments or elements within each other that it is made of.
  uint32_t attributes_ = 0;
  Token token_ = 0;
  GcMap gc_map_;
  uint32_t field_bytes_ = 0;
  uint32_t argument_count_ = 0;
  Type* const* arguments_ = nullptr;
  Type* definition_ = this;
  Type* element_ = nullptr;
  TypeDefinition* shared_ = nullptr;
  LoadContext* context_;
  Module* module_;
  const Signature* function_signature_ = nullptr;
  const SuspensionPoint* suspension_point_ = nullptr;
  std::span<Field* const> instance_fields_;
  std::atomic<Field*> fields_ = nullptr;
  std::atomic<std::atomic<Method*>*> methods_ = nullptr;
  std::atomic<const TypeList*> interfaces_ = nullptr;
  std::atomic<Type*> vector_type_ = nullptr;
  std::atomic<Type*> byref_type_ = nullptr;
  AuxiliaryData auxiliary_{};
};

}  // namespace hunch::vm
