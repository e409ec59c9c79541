#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "vm/code/value_layout.h"
#include "vm/jit_interface/links.h"

// What the optimiser may ask about classes and methods, which it knows only as addresses. The answers never change, and
// no question fails. tests/jit/support/fake_vm.cpp answers them with no VM behind it.
namespace hunch::vm {

class Field;
class Method;
class Type;

struct ClassTraits {
  bool is_object;
  bool is_string;
  bool is_delegate;
  bool has_no_subtypes;  // Only objects of exactly this class are instances of it.
  Type* array_element;   // Null unless it is an array.
};
ClassTraits traits_of(const Type* type);

struct InstanceShape {
  uint32_t flags;      // These two are the first words of the class's record, and CoreLib reads them.
  uint32_t base_size;  // In bytes, like the next two, and with the header.
  uint32_t component_size;
  uint32_t field_bytes;
  bool has_finalizer;
};
// The class is loaded, as one is that code allocates.
InstanceShape shape_of(Type* type);
bool is_loaded(const Type* type);

// Whether an object of exactly class `type` passes. Nothing if only trying can tell.
std::optional<bool> passes_cast(Type* type, Type* target);
std::optional<bool> passes_unbox(Type* type, Type* target);

// What a virtual call runs on an object of exactly class `receiver`. Null if that would be an error.
Method* virtual_target(Type* receiver, Method* declaration);

// What a method returns, if that is one number or reference. Its signature is loaded, as that of a callee is.
std::optional<Scalar> result_scalar(Method* method);

// About frozen objects, which never move or change. Each takes the object's address.
Type* class_of_frozen(int64_t object);
std::u16string_view text_of_frozen(int64_t string);

// The compiler has made a constant of this, which it may compare with others: see premises.h.
void note_constant(Link link);

std::string display_name(Type* type);
std::string display_name(Method* method);
std::string display_name(const Field* field);

}  // namespace hunch::vm
