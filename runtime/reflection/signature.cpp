// System.Signature: the types of a method, a field or a property, and the custom modifiers on them.

#include "runtime/reflection/handles.h"
#include "runtime/reflection/native_lists.h"
#include "vm/loader/load_context.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/signature_matching.h"

namespace hunch::runtime {
namespace {

// The bits of CoreLib's CallingConventions. Those for `this` are the signature's own.
constexpr int32_t standard_convention = 1;
constexpr int32_t vararg_convention = 2;
constexpr int32_t no_offset = -1;

bool is_field_signature(vm::Bytes blob) { return vm::ByteReader(blob).peek() == vm::signature_flags::field; }

void describe_method(ObjectHandleOnStack object, const vm::Signature& signature) {
  Object* return_type = vm::runtime_type_object(signature.return_type);
  Array* arguments = new_type_array(signature.parameters, CoreType::RuntimeType);
  vm::set_field(object.get(), "_arguments", arguments);
  vm::set_field(object.get(), "_returnTypeORfieldType", return_type);
  vm::field<int32_t>(object.get(), "_managedCallingConventionAndArgIteratorFlags") =
      (signature.convention == vm::CallingConvention::VarArg ? vararg_convention : standard_convention) |
      (signature.has_this ? vm::signature_flags::has_this : 0);
}

void describe_field(ObjectHandleOnStack object, Type* type) {
  Object* runtime_type = vm::runtime_type_object(type);
  vm::set_field(object.get(), "_returnTypeORfieldType", runtime_type);
}

void initialize(ObjectHandleOnStack object, const uint8_t* start, uint32_t size, Field* field, Method* method) {
  vm::Bytes blob(start, size);
  if (method != nullptr) {
    blob = method->signature_blob();
    vm::field<Method*>(object.get(), "_pMethod") = method;
    if (vm::field<Object*>(object.get(), "_returnTypeORfieldType") == nullptr)
      describe_method(object, method->signature());
  } else if (field != nullptr) {
    blob = field->signature_blob();
    describe_field(object, field->type());
  } else {
    Type* owner = type_of(vm::field<Object*>(object.get(), "_declaringType"));
    vm::SignatureDecoder decoder(*owner->module(), blob, owner->generic_context());
    if (is_field_signature(blob)) {
      describe_field(object, decoder.field_type());
    } else {
      describe_method(object, *decoder.method_signature(owner->context()));
    }
  }
  vm::field<const uint8_t*>(object.get(), "_sig") = blob.data();
  vm::field<uint32_t>(object.get(), "_csig") = static_cast<uint32_t>(blob.size());
}

Bool32 are_equal(const uint8_t* left, uint32_t left_size, QCallTypeHandle left_owner, const uint8_t* right,
                 uint32_t right_size, QCallTypeHandle right_owner) {
  if (left_size == 0 || right_size == 0) return false;  // The methods of arrays have no signature blob.
  // The classes' variables match by position, whatever they stand for, so both sides get the same ones.
  const TypeList of_left = left_owner.type()->definition()->instantiation();
  const TypeList of_right = right_owner.type()->definition()->instantiation();
  const TypeList variables = of_left.size() > of_right.size() ? of_left : of_right;
  return vm::signatures_match({left_owner.type()->module(), {left, left_size}, variables},
                              {right_owner.type()->module(), {right, right_size}, variables});
}

int32_t offset_after_skipping(vm::ByteReader& reader, uint32_t count, const uint8_t* start) {
  for (uint32_t i = 0; i < count; ++i) vm::skip_type(reader);
  return static_cast<int32_t>(reader.position() - start);
}

// Index 0 is the result, or a field's type.
int32_t get_parameter_offset(const uint8_t* start, uint32_t size, uint32_t index) {
  if (size == 0) return 0;
  if (is_field_signature({start, size})) return 1;
  vm::ByteReader reader({start, size});
  vm::read_method_header(reader);
  return offset_after_skipping(reader, index, start);
}

// Moves past the code of the type at `offset`, and returns that code.
ElementType enter_type(vm::ByteReader& reader, uint32_t offset) {
  reader.take(offset);
  vm::skip_modifiers(reader);
  return static_cast<ElementType>(reader.byte());
}

// Where the index-th part of the type at `offset` starts.
int32_t get_type_parameter_offset(const uint8_t* start, uint32_t size, uint32_t offset, uint32_t index) {
  if (size == 0) return no_offset;
  vm::ByteReader reader({start, size});
  switch (enter_type(reader, offset)) {
    case ElementType::FunctionPointer: vm::read_method_header(reader); break;
    case ElementType::GenericInstance:
      vm::skip_type(reader);
      reader.count();
      break;
    case ElementType::Array:
    case ElementType::Vector:
    case ElementType::Pointer:
    case ElementType::ByRef: break;
    default: return no_offset;  // A variable: its argument's parts are not in this signature.
  }
  return offset_after_skipping(reader, index, start);
}

int32_t get_calling_convention(const uint8_t* start, uint32_t size, uint32_t offset) {
  vm::ByteReader reader({start, size});
  if (size == 0 || enter_type(reader, offset) != ElementType::FunctionPointer) return 0;
  return reader.byte() & vm::signature_flags::kind_mask;
}

void get_modifiers(ObjectHandleOnStack object, int32_t offset, Bool32 required, ObjectHandleOnStack result) {
  const vm::Bytes blob(vm::field<const uint8_t*>(object.get(), "_sig"), vm::field<uint32_t>(object.get(), "_csig"));
  std::vector<Type*> modifiers;
  if (offset >= 0 && !blob.empty()) {
    Type* owner = type_of(vm::field<Object*>(object.get(), "_declaringType"));
    const Method* method = vm::field<Method*>(object.get(), "_pMethod");
    vm::SignatureDecoder decoder(*owner->module(), blob,
                                 method != nullptr ? method->generic_context() : owner->generic_context());
    decoder.reader().take(offset);
    modifiers = decoder.modifiers(required != 0);
  }
  // CoreCLR lists them from the innermost out.
  result.set(new_type_array(std::vector(modifiers.rbegin(), modifiers.rend())));
}

}  // namespace

NativeList signature_natives() {
  static const Native natives[] = {
      native<&initialize>("Signature_Init"),
      native<&are_equal>("Signature_AreEqual"),
      native<&get_modifiers>("Signature_GetCustomModifiersAtOffset"),
      native<&get_parameter_offset>("System.Signature::GetParameterOffsetInternal"),
      native<&get_type_parameter_offset>("System.Signature::GetTypeParameterOffsetInternal"),
      native<&get_calling_convention>("System.Signature::GetCallingConventionFromFunctionPointerAtOffsetInternal"),
  };
  return natives;
}

}  // namespace hunch::runtime
