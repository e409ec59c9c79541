#pragma once

#include "vm/types/type.h"

namespace hunch::vm {

// Makes type records. It works out a type's identity and category, and loads nothing.
class TypeFactory {
 public:
  // New records, which the module caches.
  static Type* define(Module& module, Token type_def);
  static Type* define_generic_parameter(Module& module, Token generic_param);

  // Interned records.
  static Type* instantiate(Type* definition, TypeList arguments);
  static Type* derive(Type* element, ElementType shape, uint32_t rank);  // An array, a pointer or a byref.
  static Type* function_pointer(const Signature& signature);
  static Type* continuation_class(Method* method, uint32_t il_offset, TypeList fields);  // See suspension_point.h.

 private:
  static Type* make(LoadContext& context, Module* module, ElementType element_type);
  static void classify(Type* type);
  static void classify_core_type(Type* type);
  static void define_parameters(Type* type);
  static void set_category_flags(Type* type);
  static void inherit_from_parts(Type* type, TypeList parts);
  static void check_depth(TypeList parts);
};

// The context that owns what is made of `parts` and of something that `first` owns.
LoadContext& owning_context(LoadContext& first, TypeList parts);

// Throws a TypeLoad failure for what cannot be a generic argument: void, a pointer or a byref.
void check_generic_arguments(TypeList arguments);

}  // namespace hunch::vm
