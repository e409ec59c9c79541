#include "jit/marshal/converter.h"

#include <algorithm>

#include "base/check.h"
#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

using enum vm::Conversion;
using core_class::marshal;
using core_class::stub_helpers;
using vm::Encoding;

// The stubs call only what the trimmer always leaves in CoreLib, which rules out some handier methods.
constexpr std::string_view native_memory = "System.Runtime.InteropServices.NativeMemory";
constexpr std::string_view utf8_marshaller = "System.Runtime.InteropServices.Marshalling.Utf8StringMarshaller";
constexpr std::string_view ansi_chars = "System.StubHelpers.AnsiCharMarshaler";
constexpr std::string_view bstrs = "System.StubHelpers.BSTRMarshaler";
constexpr std::string_view ansi_bstrs = "System.StubHelpers.AnsiBSTRMarshaler";
constexpr std::string_view utf8_strings = "System.StubHelpers.CSTRMarshaler";
constexpr std::string_view inline_utf16_strings = "System.StubHelpers.FixedWSTRMarshaler";
constexpr std::string_view utf8_builders = "System.StubHelpers.UTF8BufferMarshaler";
constexpr std::string_view dates = "System.StubHelpers.DateMarshaler";
constexpr std::string_view handles = "System.StubHelpers.HandleMarshaler";
constexpr std::string_view string_builder = "System.Text.StringBuilder";

constexpr uint32_t max_utf8_bytes_per_char = 3;

Scalar boolean_scalar(const vm::NativeForm& form) { return form.size == 1 ? Scalar::U8 : Scalar::I32; }

// Whether one of the form's fields or elements passes `test`.
bool any_part(const vm::NativeForm& form, bool (*test)(const vm::NativeForm&)) {
  if (form.element) return test(*form.element);
  if (!form.is(Struct) && !form.is(InlineClass) && !form.is(ClassPointer)) return false;
  return std::ranges::any_of(vm::native_layout(form.type).fields, test, &vm::NativeField::form);
}

}  // namespace

Converter::Converter(ValueBuilder& builder, vm::Method* method)
    : StubBuilder(builder, method->world()), method_(method) {}

bool Converter::owns_memory(const vm::NativeForm& form) {
  return form.is(String) || form.is(StructPointer) || form.is(Custom) || form.has_contents() ||
         any_part(form, owns_memory);
}

bool Converter::uses_cleanup_list(const vm::NativeForm& form) {
  return any_part(form, [](const vm::NativeForm& part) {
    return part.is(SafeHandle) || part.is(Delegate) || uses_cleanup_list(part);
  });
}

void Converter::to_native(const Place& place) {
  const auto& [form, managed, native, count, row] = place;
  const auto value = [&place, this] { return builder.load_value(layout_of(place.form->type), place.managed); };
  Instruction* no = graph.i32(0);
  switch (form->conversion) {
    case Copy: return copy(form->type, native, managed);
    case Boolean:
      return builder.store(boolean_scalar(*form), native, 0,
                           builder.compare(Condition::NotEqual, value().scalar(), no));
    case AnsiChar:
      return builder.store(Scalar::U8, native, 0, call(ansi_chars, "ConvertToNative", {value(), no, no}).scalar());
    case Date: return builder.store(Scalar::F64, native, 0, call(dates, "ConvertToNative", {value()}).scalar());
    case Currency: return set_pointer(native, call("System.Decimal", "ToOACurrency", {value()}));
    case Struct: return fields_to_native(form->type, managed, native);
    case InlineString:
      if (form->encoding == Encoding::Utf8) {
        call(utf8_strings, "ConvertFixedToNative", {no, value(), native, graph.i32(form->count)});
      } else {
        call(inline_utf16_strings, "ConvertToNative", {value(), native, graph.i32(form->count)});
      }
      return;
    case InlineArray: return inline_array_to_native(place);
    case InlineClass: {
      Instruction* object = object_at(managed);
      vm::Type* type = form->type;
      return unless_null(object, [&] { fields_to_native(type, data_of(object, type), place.native); });
    }
    case String: return set_pointer(native, string_to_native(form->encoding, object_at(managed)));
    case StructPointer:
      set_pointer(native, allocate(graph.i64(1), form->type->value_size()));
      return copy(form->type, pointer_at(native), managed);
    case StringBuilder:
    case Array:
    case ClassPointer: allocate_native(place); return fill_native(place);
    case Delegate: return delegate_to_native(place);
    case SafeHandle:
      return set_pointer(native, call(handles, "ConvertSafeHandleToNative", {value(), cleanup_list_or_null()}));
    case CriticalHandle: return set_pointer(native, pointer_at(handle_field(*form, object_at(managed))));
    case HandleRef:
      return set_pointer(native, pointer_at(builder.address(managed, form->type->find_field("_handle")->offset())));
    case Custom: return call_custom_marshaler("ConvertContentsToNative", place);
    case ArrayWithOffset:
    case AsAny: fatal("the call itself converts this form");
  }
}

void Converter::to_managed(const Place& place) {
  const vm::NativeForm& form = *place.form;
  Instruction* managed = place.managed;
  Instruction* native = place.native;
  const auto set = [&](const Value& value) { builder.store_value(layout_of(form.type), managed, 0, value); };
  // The object that a pointer stands for.
  const auto set_unless_null = [&](FunctionRef<Value(Instruction*)> convert) {
    Instruction* pointer = pointer_at(native);
    set(graph.zero(ValueType::Ref));
    unless_null(pointer, [&] { set(convert(pointer)); });
  };
  switch (form.conversion) {
    case Copy: return copy(form.type, managed, native);
    case Boolean:
      return set(builder.compare(Condition::NotEqual, builder.load(boolean_scalar(form), native), graph.i32(0)));
    case AnsiChar: return set(call(ansi_chars, "ConvertToManaged", {builder.load(Scalar::U8, native)}));
    case Date: return set(call(dates, "ConvertToManaged", {builder.load(Scalar::F64, native)}));
    case Currency: return set(call("System.Decimal", "FromOACurrency", {pointer_at(native)}));
    case Struct: return fields_to_managed(form.type, managed, native);
    case InlineString:
      return set(form.encoding == Encoding::Utf8
                     ? call(utf8_strings, "ConvertFixedToManaged", {native, graph.i32(form.count)})
                     : call(inline_utf16_strings, "ConvertToManaged", {native, graph.i32(form.count)}));
    case InlineArray: {
      vm::Type* vector = form.type->element()->vector_type();  // As on .NET, even for a field of another rank.
      Instruction* array = new_vector(vector, graph.i64(form.count));
      each_element(*form.element, data_of(array, vector), native, graph.i64(form.count), &Converter::to_managed);
      return set(array);
    }
    case InlineClass: {
      Instruction* object = new_instance(form.type);
      fields_to_managed(form.type, data_of(object, form.type), native);
      return set(object);
    }
    case String: return set_unless_null([&](Instruction* text) { return string_to_managed(form.encoding, text); });
    case StructPointer: return unless_null(pointer_at(native), [&] { copy(form.type, managed, pointer_at(native)); });
    case StringBuilder:
    case Array:
    case ClassPointer: allocate_managed(place); return fill_managed(place);
    case Delegate:
      return set_unless_null([&](Instruction* function) {
        return call(marshal, "GetDelegateForFunctionPointerInternal", {function, builder.type_object(form.type)});
      });
    case SafeHandle:
    case CriticalHandle: return check_handle_is_unchanged(place);
    case Custom: return call_custom_marshaler("ConvertContentsToManaged", place);
    case HandleRef:
    case ArrayWithOffset:
    case AsAny: fatal("this form only goes to native code, by value");
  }
}

void Converter::clear_native(const Place& place) {
  const vm::NativeForm& form = *place.form;
  if (!owns_memory(form)) return;
  if (form.is(Custom)) return call_custom_marshaler("ClearNative", place);
  if (form.is(Struct) || form.is(InlineClass)) return clear_fields(form.type, place.native);
  if (form.is(InlineArray))
    return each_element(*form.element, place.native, place.native, graph.i64(form.count), &Converter::clear_native);

  Instruction* memory = pointer_at(place.native);
  unless_null(memory, [&] {
    if (form.is(ClassPointer)) clear_fields(form.type, memory);
    if (form.is(Array) && owns_memory(*form.element))
      each_element(*form.element, memory, memory, pointer_at(place.count), &Converter::clear_native);
    const bool is_bstr = form.encoding == Encoding::Bstr || form.encoding == Encoding::AnsiBstr;
    call(marshal, is_bstr ? "FreeBSTR" : "FreeCoTaskMem", {memory});
    set_pointer(place.native, graph.i64(0));
  });
}

void Converter::clear_managed(const Place& place) {
  if (place.form->is(Custom)) call_custom_marshaler("ClearManaged", place);
}

void Converter::allocate_native(const Place& place) {
  const vm::NativeForm& form = *place.form;
  Instruction* object = object_at(place.managed);
  set_pointer(place.native, graph.i64(0));
  unless_null(object, [&] {
    if (form.is(ClassPointer))
      return set_pointer(place.native, allocate(graph.i64(1), vm::native_layout(form.type).size));
    if (form.is(Array)) {
      set_pointer(place.count, length_of(object));
      return set_pointer(place.native, allocate(length_of(object), form.element->size));
    }
    // Room for a NUL, and for another that ends the text if native code overwrites the first.
    Instruction* capacity = builder.widen(call(string_builder, "get_Capacity", {object}).scalar());
    set_pointer(place.native, allocate(builder.binary(Opcode::Add, capacity, graph.i64(2)),
                                       form.encoding == Encoding::Utf8 ? max_utf8_bytes_per_char : 2));
  });
}

void Converter::allocate_managed(const Place& place) {
  const vm::NativeForm& form = *place.form;
  Instruction* memory = pointer_at(place.native);
  set_object(place.managed, graph.zero(ValueType::Ref));
  unless_null(memory, [&] {
    Instruction* object = form.is(Array) ? new_vector(form.type, pointer_at(place.count)) : new_instance(form.type);
    if (form.is(StringBuilder)) {
      vm::Type* capacity[] = {vm::core_type(world, vm::CoreType::Int32)};
      const Value arguments[] = {object, text_length(form.encoding, memory)};
      builder.call_method(form.type->find_method(".ctor", capacity), arguments);
    }
    set_object(place.managed, object);
  });
}

void Converter::fill_native(const Place& place) {
  const vm::NativeForm& form = *place.form;
  Instruction* object = object_at(place.managed);
  unless_null(object, [&] {
    Instruction* memory = pointer_at(place.native);
    if (form.is(ClassPointer)) return fields_to_native(form.type, data_of(object, form.type), memory);
    if (form.is(Array))
      return each_element(*form.element, data_of(object, form.type), memory, length_of(object), &Converter::to_native);
    if (form.encoding == Encoding::Utf8) {
      call(utf8_builders, "ConvertToNative", {object, memory, graph.i32(0)});
      return;
    }
    Instruction* length = call(string_builder, "get_Length", {object}).scalar();
    call(string_builder, "InternalCopy", {object, memory, length});
    builder.store(Scalar::U16, builder.element_address(memory, builder.widen(length), 2, 0), 0, graph.i32(0));
  });
}

void Converter::fill_managed(const Place& place) {
  const vm::NativeForm& form = *place.form;
  Instruction* object = object_at(place.managed);
  unless_null(object, [&] {
    Instruction* memory = pointer_at(place.native);
    if (form.is(ClassPointer)) return fields_to_managed(form.type, data_of(object, form.type), memory);
    if (form.is(Array))
      return each_element(*form.element, data_of(object, form.type), memory, length_of(object), &Converter::to_managed);
    if (form.encoding == Encoding::Utf8) {
      call(utf8_builders, "ConvertToManaged", {object, memory});
    } else {
      call(string_builder, "ReplaceBufferInternal", {object, memory, text_length(form.encoding, memory)});
    }
  });
}

void Converter::fields_to_native(vm::Type* type, Instruction* managed, Instruction* native) {
  const vm::NativeLayout& layout = vm::native_layout(type);
  zero_bytes(native, layout.size);
  each_field(type, managed, native, &Converter::to_native);
}

void Converter::fields_to_managed(vm::Type* type, Instruction* managed, Instruction* native) {
  each_field(type, managed, native, &Converter::to_managed);
}

void Converter::clear_fields(vm::Type* type, Instruction* native) {
  each_field(type, native, native, &Converter::clear_native);
}

void Converter::each_field(vm::Type* type, Instruction* managed, Instruction* native, Step step) {
  const std::span<const vm::NativeField> fields = vm::native_layout(type).fields;
  if (const uint32_t length = type->inline_array_length())
    return each_element(fields[0].form, managed, native, graph.i64(length), step);
  for (const vm::NativeField& field : fields) {
    (this->*step)(
        {&field.form, builder.address(managed, field.field->offset()), builder.address(native, field.offset)});
  }
}

void Converter::each_element(const vm::NativeForm& element, Instruction* managed, Instruction* native,
                             Instruction* count, Step step) {
  if (element.is(Copy) && step != &Converter::clear_native) {
    const bool is_outward = step == &Converter::to_native;
    Instruction* size = builder.binary(Opcode::Mul, count, graph.i64(element.size));
    call("System.SpanHelpers", "Memmove", {is_outward ? native : managed, is_outward ? managed : native, size});
    return;
  }
  repeat(count, [&](Instruction* index) {
    (this->*step)({&element, builder.element_address(managed, index, element.type->value_size(), 0),
                   builder.element_address(native, index, element.size, 0)});
  });
}

Place Converter::place_of(const vm::NativeParameter& parameter, Instruction* managed, Instruction* native) {
  return {&parameter.form, managed, native, parameter.form.is(Array) ? variable(Scalar::I64) : nullptr, parameter.row};
}

void Converter::read_count(const Place& array, std::span<const Place> parameters) {
  if (!array.count) return;
  Instruction* count = graph.i64(array.form->count);
  if (const std::optional<uint32_t> index = array.form->count_parameter) {
    const Place& source = parameters[*index];
    builder.null_check(source.managed);
    Instruction* given = builder.load_value(layout_of(source.form->type), source.managed).scalar();
    count = builder.binary(Opcode::Add, builder.widen(given), count);
    builder.throw_if(Condition::Above, count, graph.i64(INT32_MAX), vm::FailureKind::Overflow);
  }
  set_pointer(array.count, count);
}

Instruction* Converter::handle_field(const vm::NativeForm& form, Instruction* handle) {
  vm::Type* base = vm::find_core_type(world, "System.Runtime.InteropServices",
                                      form.is(SafeHandle) ? "SafeHandle" : "CriticalHandle");
  builder.null_check(handle);
  return builder.address(handle, int64_t{vm::offsets::object_data} + base->find_field("handle")->offset());
}

void Converter::copy(vm::Type* type, Instruction* to, Instruction* from) {
  const vm::ValueLayout& layout = layout_of(type);
  if (layout.is_struct) return copy_bytes(to, from, layout.size);
  builder.store_value(layout, to, 0, builder.load_value(layout, from));
}

Instruction* Converter::allocate(Instruction* count, uint32_t size) {
  Instruction* size_in_bytes = builder.binary(Opcode::Mul, count, graph.i64(size));
  Instruction* memory = call(native_memory, "Alloc", {size_in_bytes}).scalar();
  call(native_memory, "Clear", {memory, size_in_bytes});
  return memory;
}

// No constructor runs.
Instruction* Converter::new_instance(vm::Type* type) {
  if (!type->is_abstract()) return builder.new_object(type);
  return call("System.Runtime.CompilerServices.RuntimeHelpers", "GetUninitializedObject", {builder.type_object(type)})
      .scalar();
}

Instruction* Converter::new_vector(vm::Type* type, Instruction* length) {
  type->ensure_loaded();
  return builder.emit_with_payload(Opcode::NewVector, ValueType::Ref, {length}, type, Flag::NotNull);
}

Instruction* Converter::length_of(Instruction* array) { return builder.widen(builder.length_of(array)); }

Instruction* Converter::text_length(Encoding encoding, Instruction* text) {
  return call("System.String", encoding == Encoding::Utf8 ? "strlen" : "wcslen", {text}).scalar();
}

Value Converter::string_to_native(Encoding encoding, Instruction* string) {
  switch (encoding) {
    case Encoding::Utf8: return call(utf8_marshaller, "ConvertToUnmanaged", {string});
    case Encoding::Utf16: return call(marshal, "StringToCoTaskMemUni", {string});
    case Encoding::Bstr: return call(bstrs, "ConvertToNative", {string, graph.i64(0)});
    default: return call(ansi_bstrs, "ConvertToNative", {graph.i32(0), string});
  }
}

Value Converter::string_to_managed(Encoding encoding, Instruction* text) {
  if (encoding == Encoding::Bstr) return call(bstrs, "ConvertToManaged", {text});
  if (encoding != Encoding::Utf16) return call(marshal, "PtrToStringUTF8", {text});
  vm::Type* integer = vm::core_type(world, vm::CoreType::Int32);
  vm::Type* const parameters[] = {vm::core_type(world, vm::CoreType::Char)->pointer_type(), integer, integer};
  const Value arguments[] = {text, graph.i32(0), text_length(encoding, text)};
  return builder.call_method(vm::core_type(world, vm::CoreType::String)->find_method("Ctor", parameters), arguments);
}

void Converter::inline_array_to_native(const Place& place) {
  const vm::NativeForm& form = *place.form;
  Instruction* array = object_at(place.managed);
  Instruction* count = graph.i64(form.count);
  unless_null(array, [&] {
    when(Condition::Less, length_of(array), count, [&] {
      builder.throw_failure(method_, {vm::FailureKind::Argument,
                                      "Type could not be marshaled because the length of an embedded array instance "
                                      "does not match the declared length in the layout."});
    });
    each_element(*form.element, data_of(array, form.type), place.native, count, &Converter::to_native);
  });
}

void Converter::delegate_to_native(const Place& place) {
  Instruction* delegate = object_at(place.managed);
  set_pointer(place.native, graph.i64(0));
  unless_null(delegate, [&] {
    set_pointer(place.native, call(marshal, "GetFunctionPointerForDelegate", {delegate}));
    if (!cleanup_list || !vm::dialect_of(world).cleanup_list_keeps_delegates) return;
    unless_null(cleanup_list, [&] { call(stub_helpers, "KeepAliveViaCleanupList", {cleanup_list, delegate}); });
  });
}

// A handle in a field cannot be made from native code, but it may come back as it went.
void Converter::check_handle_is_unchanged(const Place& place) {
  Instruction* handle = object_at(place.managed);
  Instruction* expected = variable_holding(layout_of(Scalar::I64), graph.i64(-1));
  unless_null(handle, [&] { set_pointer(expected, pointer_at(handle_field(*place.form, handle))); });
  when(Condition::NotEqual, pointer_at(expected), pointer_at(place.native), [&] {
    call(handles, place.form->is(SafeHandle) ? "ThrowSafeHandleFieldChanged" : "ThrowCriticalHandleFieldChanged", {});
  });
}

void Converter::call_custom_marshaler(std::string_view step, const Place& place) {
  const Value marshaler =
      call(stub_helpers, "CreateCustomMarshaler", {graph.method_constant(method_), graph.i32(place.row), graph.i64(0)});
  call("System.StubHelpers.MngdRefCustomMarshaler", step, {marshaler, place.managed, place.native});
}

}  // namespace hunch::jit
