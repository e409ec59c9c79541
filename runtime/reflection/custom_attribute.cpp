// System.Reflection.CustomAttribute: turns an attribute's blob (ECMA-335 II.23.3) into objects.

#include <fmt/core.h>

#include <cstring>

#include "runtime/reflection/invocation.h"
#include "runtime/reflection/native_lists.h"
#include "vm/execution/invoke.h"
#include "vm/loader/recursion_guard.h"

namespace hunch::runtime {
namespace {

constexpr uint16_t prolog = 1;

// The codes that only attribute blobs use.
constexpr uint8_t code_type = 0x50;
constexpr uint8_t code_boxed = 0x51;
constexpr uint8_t code_field = 0x53;
constexpr uint8_t code_property = 0x54;
constexpr uint8_t code_enum = 0x55;

[[noreturn]] void fail_format() { vm::fail(FailureKind::CustomAttributeFormat); }

// A blob that ends too soon is the attribute's fault, and not the image's.
void parse_blob(FunctionRef<void()> read) {
  try {
    read();
  } catch (const vm::Failure& failure) {
    if (failure.kind == FailureKind::BadImageFormat) fail_format();
    throw;
  }
}

class ValueReader {
 public:
  ValueReader(Module* module, const uint8_t* start, const uint8_t* end) : module_(module), bytes_({start, end}) {}

  vm::ByteReader& bytes() { return bytes_; }

  // The type that precedes a named or a boxed value.
  Type* type() {
    vm::World& world = current_world();
    const uint8_t code = bytes_.byte();
    if (code == code_type) return world.core_type(CoreType::Type);
    if (code == code_boxed) return world.core_type(CoreType::Object);
    if (code == code_enum) return resolve_type_name(bytes_.attribute_text().value_or(""), module_->assembly());
    const auto element = static_cast<ElementType>(code);
    if (element == ElementType::Vector && bytes_.peek() != code) return type()->vector_type();
    if (element != ElementType::String && !vm::is_primitive(element)) fail_format();
    return world.primitive_type(element);
  }

  // The result is a box for a value type.
  Object* value(Type* of_type) {
    const vm::RecursionGuard guard;
    if (guard.is_too_deep()) fail_format();
    if (of_type->underlying_type()->is_primitive()) {
      Object* box = vm::new_object(of_type);
      std::ranges::copy(bytes_.take(of_type->value_size()), box->data());
      return box;
    }
    if (of_type->is_vector()) return vector(of_type);
    if (of_type->is(CoreType::Object)) return value(type());
    if (!of_type->is_string() && !of_type->is(CoreType::Type)) fail_format();
    const std::optional<std::string_view> text = bytes_.attribute_text();
    if (!text) return nullptr;
    return of_type->is_string() ? vm::new_string(*text)
                                : vm::runtime_type_object(resolve_type_name(*text, module_->assembly()));
  }

 private:
  Object* vector(Type* vector_type) {
    const auto length = bytes_.read<int32_t>();
    if (length == -1) return nullptr;
    if (length < 0 || length > std::ssize(bytes_.rest())) fail_format();
    const bool is_primitive = vector_type->element()->underlying_type()->is_primitive();
    const Root<Array> array(vm::new_vector(vector_type, length));
    if (is_primitive) std::ranges::copy(bytes_.take(length * array->element_size()), array->elements());
    for (int32_t i = 0; !is_primitive && i < length; ++i) {
      Object* element = value(vector_type->element());
      vm::store_reference(&array->elements<Object*>()[i], element);
    }
    return array;
  }

  Module* module_;
  vm::ByteReader bytes_;
};

void create_instance(QCallModule handle, ObjectHandleOnStack, ObjectHandleOnStack constructor_info,
                     const uint8_t** cursor, const uint8_t* end, int32_t* named_count, ObjectHandleOnStack result) {
  Method* constructor = method_of(constructor_info.get());
  const TypeList parameters = constructor->signature().parameters;
  ValueReader reader(handle.module, *cursor, end);

  std::vector<Object*> values(parameters.size());
  std::vector<void*> arguments(parameters.size());
  const vm::RootedReferences rooted_values(values);
  const vm::RootedInteriors rooted_arguments(arguments);
  parse_blob([&] {
    if (!reader.bytes().at_end() && reader.bytes().read<uint16_t>() != prolog) fail_format();
    for (size_t i = 0; i < parameters.size(); ++i) {
      values[i] = reader.value(parameters[i]);
      arguments[i] = parameters[i]->is_value_type() ? static_cast<void*>(values[i]->data()) : &values[i];
    }
    *named_count = reader.bytes().at_end() ? 0 : reader.bytes().read<uint16_t>();
  });
  *cursor = reader.bytes().position();
  result.set(construct(constructor, arguments));
}

void read_named_argument(QCallModule handle, const uint8_t** cursor, const uint8_t* end, StringHandleOnStack name,
                         Bool32* is_property, ObjectHandleOnStack type_object, ObjectHandleOnStack value) {
  ValueReader reader(handle.module, *cursor, end);
  parse_blob([&] {
    const uint8_t kind = reader.bytes().byte();
    if (kind != code_field && kind != code_property) fail_format();
    *is_property = kind == code_property;
    Type* type = reader.type();
    type_object.set(vm::runtime_type_object(type));
    name.set(vm::new_string(reader.bytes().attribute_text().value_or("")));
    value.set(reader.value(type));
  });
  *cursor = reader.bytes().position();
}

Bool32 parse_usage(const uint8_t* start, uint32_t size, int32_t* targets, Bool32* allows_multiple,
                   Bool32* is_inherited) {
  vm::ByteReader reader({start, size});
  if (reader.read<uint16_t>() != prolog) return false;
  *targets = reader.read<int32_t>();
  *allows_multiple = false;
  *is_inherited = true;
  for (auto count = reader.read<uint16_t>(); count > 0; --count) {
    reader.byte();  // It is a property.
    if (static_cast<ElementType>(reader.byte()) != ElementType::Boolean) return false;
    Bool32* setting = reader.attribute_text() == "AllowMultiple" ? allows_multiple : is_inherited;
    *setting = reader.byte() != 0;
  }
  return true;
}

}  // namespace

NativeList custom_attribute_natives() {
  static const Native natives[] = {
      native<&create_instance>("CustomAttribute_CreateCustomAttributeInstance"),
      native<&read_named_argument>("CustomAttribute_CreatePropertyOrFieldData"),
      native<&parse_usage>("CustomAttribute_ParseAttributeUsageAttribute"),
  };
  return natives;
}

}  // namespace hunch::runtime
