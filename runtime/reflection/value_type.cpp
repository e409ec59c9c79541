// System.ValueType's default equality and hash code, and System.Enum's names and values.

#include <algorithm>

#include "runtime/reflection/handles.h"
#include "runtime/reflection/native_lists.h"
#include "vm/contract/values.h"
#include "vm/dispatch/virtual_dispatch.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

enum class HashStrategy : int32_t {
  None = contract::hash_nothing,
  Reference = contract::hash_reference,
  Double = contract::hash_double,
  Single = contract::hash_single,
  Bits = contract::hash_bits,
  Override = contract::hash_by_override,
};

bool overrides(Type* type, std::string_view name) {
  return vm::find_target(type, current_world().core_type(CoreType::Object)->find_method(name))->owner() == type;
}

// Floating-point numbers can be equal with different bits, and padding can differ in equal structs. So the fields must
// lie end to end.
bool is_bit_comparable(Type* type) {
  if (type->is_pointer() || type->is_function_pointer()) return true;
  const ElementType element = type->underlying_element_type();
  if (vm::is_primitive(element)) return element != ElementType::R4 && element != ElementType::R8;
  if (!type->is_value_type() || overrides(type, "Equals") || overrides(type, "GetHashCode")) return false;
  std::vector<Field*> fields(type->instance_fields().begin(), type->instance_fields().end());
  std::ranges::sort(fields, {}, &Field::offset);
  uint32_t covered = 0;
  for (Field* field : fields) {
    if (field->offset() != covered || !is_bit_comparable(field->type())) return false;
    covered += field->type()->value_size();
  }
  return covered == type->value_size();
}

Bool32 can_compare_bits(Type* type) {
  if (type->inline_array_length() != 0) {
    vm::fail(FailureKind::NotSupported,
             "Calling built-in Equals() or GetHashCode() on type marked as InlineArray is invalid.");
  }
  const bool answer = is_bit_comparable(type);
  type->auxiliary_data->flags |= contract::bit_comparability_known | (answer ? contract::bit_comparable : 0);
  return answer;
}

// The hash code is that of the first field that is not null. `offset` starts at the struct's place in the box.
HashStrategy choose_hash_strategy(Type* type, ObjectHandleOnStack box, uint32_t* offset, uint32_t* size,
                                  Type** field_type) {
  for (Field* field : type->instance_fields()) {
    Type* candidate = field->type();
    const uint32_t start = *offset + field->offset();
    if (candidate->is_reference_type() && *reinterpret_cast<Object**>(box.get()->data() + start) == nullptr) continue;
    *offset = start;
    *size = candidate->value_size();
    *field_type = candidate;
    if (candidate->is_reference_type()) return HashStrategy::Reference;
    if (candidate->element_type() == ElementType::R8) return HashStrategy::Double;
    if (candidate->element_type() == ElementType::R4) return HashStrategy::Single;
    if (is_bit_comparable(candidate)) return HashStrategy::Bits;
    if (overrides(candidate, "GetHashCode")) return HashStrategy::Override;
    return choose_hash_strategy(candidate, box, offset, size, field_type);
  }
  return HashStrategy::None;
}

// CoreLib keeps the values of a signed enum in an array of the unsigned type.
ElementType storage_of(ElementType underlying) {
  switch (underlying) {
    case ElementType::Boolean:
    case ElementType::I1: return ElementType::U1;
    case ElementType::I2: return ElementType::U2;
    case ElementType::I4: return ElementType::U4;
    case ElementType::I8: return ElementType::U8;
    case ElementType::I: return ElementType::U;
    default: return underlying;
  }
}

void get_enum_members(QCallTypeHandle handle, HandleOnStack<Array> values, HandleOnStack<Array> names,
                      Bool32 wants_names) {
  Type* type = handle.type();
  std::vector<Field*> literals;
  for (Field& field : type->fields()) {
    if (field.is_static()) literals.push_back(&field);
  }
  vm::World& world = current_world();
  const vm::Metadata& metadata = type->module()->metadata();
  const size_t size = type->value_size();
  values.set(vm::new_vector(world.primitive_type(storage_of(type->underlying_element_type()))->vector_type(),
                            std::ssize(literals)));
  if (wants_names) names.set(vm::new_vector(world.core_type(CoreType::String)->vector_type(), std::ssize(literals)));

  for (size_t i = 0; i < literals.size(); ++i) {
    const vm::Bytes value =
        metadata.get(column::constant_value, metadata.find(column::constant_parent, literals[i]->token()));
    std::ranges::copy(value.first(std::min(size, value.size())), values.get()->elements() + i * size);
    if (!wants_names) continue;
    vm::String* name = vm::new_string(literals[i]->name());
    vm::store_reference(&names.get()->elements<vm::String*>()[i], name);
  }
}

}  // namespace

NativeList value_type_natives() {
  static const Native natives[] = {
      native<&can_compare_bits>("MethodTable_CanCompareBitsOrUseFastGetHashCode"),
      native<&choose_hash_strategy>("ValueType_GetHashCodeStrategy"),
      native<&get_enum_members>("Enum_GetValuesAndNames"),
  };
  return natives;
}

}  // namespace hunch::runtime
