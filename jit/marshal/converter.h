#pragma once

#include "jit/marshal/stub_builder.h"
#include "vm/jit_interface/interop.h"

namespace hunch::jit {

// One value in its two homes. Both are addresses.
struct Place {
  const vm::NativeForm* form;
  Instruction* managed;
  Instruction* native;
  Instruction* count = nullptr;  // For an Array, a variable with the number of its native elements.
  vm::Token row = 0;             // For a Custom form, the parameter that names the marshaler.
};

// Emits the conversions of each native form.
class Converter : public StubBuilder {
 public:
  // `method` owns the parameter rows, and is blamed for failures.
  Converter(ValueBuilder& builder, vm::Method* method);

  // The address of CoreLib's list of what to release after the call, for the handles and delegates in fields. It may
  // be null, now or at run time.
  Instruction* cleanup_list = nullptr;

  // For an Array, `to_native` sets the count and `to_managed` reads it.
  void to_native(const Place& place);
  void to_managed(const Place& place);
  // Frees what the native home owns.
  void clear_native(const Place& place);
  void clear_managed(const Place& place);

  // For a form that has contents, those are in two steps: making the other side, and filling it. Null stays null.
  void allocate_native(const Place& place);
  void allocate_managed(const Place& place);
  void fill_native(const Place& place);
  void fill_managed(const Place& place);

  // A struct, or the fields of a class.
  void fields_to_native(vm::Type* type, Instruction* managed, Instruction* native);
  void fields_to_managed(vm::Type* type, Instruction* managed, Instruction* native);
  void clear_fields(vm::Type* type, Instruction* native);

  // The place of a parameter, with a count if it needs one.
  Place place_of(const vm::NativeParameter& parameter, Instruction* managed, Instruction* native);
  // Sets an array's count from its SizeConst and SizeParamIndex. `parameters` are all those of the call.
  void read_count(const Place& array, std::span<const Place> parameters);

  // Where a SafeHandle or a CriticalHandle keeps its value.
  Instruction* handle_field(const vm::NativeForm& form, Instruction* handle);

  // Whether `clear_native` has anything to do, and whether `cleanup_list` is of use.
  static bool owns_memory(const vm::NativeForm& form);
  static bool uses_cleanup_list(const vm::NativeForm& form);

 private:
  using Step = void (Converter::*)(const Place&);

  void each_field(vm::Type* type, Instruction* managed, Instruction* native, Step step);
  void each_element(const vm::NativeForm& element, Instruction* managed, Instruction* native, Instruction* count,
                    Step step);
  void copy(vm::Type* type, Instruction* to, Instruction* from);
  Instruction* allocate(Instruction* count, uint32_t size);
  Instruction* new_instance(vm::Type* type);
  Instruction* new_vector(vm::Type* type, Instruction* length);
  Instruction* length_of(Instruction* array);
  Instruction* text_length(vm::Encoding encoding, Instruction* text);
  Instruction* cleanup_list_or_null() { return cleanup_list ? cleanup_list : graph.i64(0); }

  Value string_to_native(vm::Encoding encoding, Instruction* string);
  Value string_to_managed(vm::Encoding encoding, Instruction* text);
  void inline_array_to_native(const Place& place);
  void delegate_to_native(const Place& place);
  void check_handle_is_unchanged(const Place& place);
  void call_custom_marshaler(std::string_view step, const Place& place);

  vm::Method* const method_;
};

}  // namespace hunch::jit
