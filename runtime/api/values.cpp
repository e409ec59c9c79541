#include "runtime/api/values.h"

#include <cstring>

#include "runtime/api/signatures.h"
#include "vm/loader/world.h"
#include "vm/objects/allocation.h"
#include "vm/objects/barriers.h"
#include "vm/objects/boxing.h"
#include "vm/types/casting.h"
#include "vm/types/type.h"

// Integers are copied by their low bytes, since both architectures are little-endian.

namespace hunch::runtime::api {
namespace {

using enum vm::ElementType;

bool is_real(vm::ElementType element) { return element == R4 || element == R8; }
bool is_signed(vm::ElementType element) {
  return element == I1 || element == I2 || element == I4 || element == I8 || element == I;
}
bool is_address(const vm::Type* type) { return type->is_pointer() || type->is_function_pointer(); }

bool integer_fits(vm::Type* type, const HunchValue& value) {
  const vm::ElementType element = type->underlying_element_type();
  if (!vm::is_primitive(element) || element == Boolean) return false;
  if (is_real(element)) return true;
  const uint64_t largest = ~uint64_t{0} >> (64 - 8 * type->value_size() + (is_signed(element) ? 1 : 0));
  const bool is_negative = value.kind == HUNCH_INT && value.as.integer < 0;
  return is_negative ? is_signed(element) && ~value.as.unsigned_integer <= largest
                     : value.as.unsigned_integer <= largest;
}

bool object_fits(vm::Object* object, vm::Type* type) {
  if (object == nullptr) return type->is_reference_type();
  return type->is_value_type() ? vm::can_unbox(object->type, type)
                               : type->is_reference_type() && vm::is_instance_of(object->type, type);
}

bool is_null(const HunchValue& value) { return value.kind == HUNCH_OBJECT && value.as.object == nullptr; }

std::string describe(const Call& call, const HunchValue& value) {
  switch (value.kind) {
    case HUNCH_VOID: return "void";
    case HUNCH_BOOL: return "a bool";
    case HUNCH_INT: return fmt::format("the integer {}", value.as.integer);
    case HUNCH_UINT: return fmt::format("the integer {}", value.as.unsigned_integer);
    case HUNCH_FLOAT: return "a floating-point number";
    case HUNCH_POINTER: return "a pointer";
    case HUNCH_OBJECT:
      return is_null(value) ? "null"
                            : "an object of type " + call.resolve(value.as.object, "object")->type->display_name();
    case HUNCH_TEXT: return "text";
    case HUNCH_STRUCT: return value.as.bytes.data ? fmt::format("a struct of {} bytes", value.as.bytes.size) : "NULL";
    case HUNCH_REF:
      return value.as.ref != nullptr
                 ? "a ref to " + (value.as.ref->kind == HUNCH_REF ? "a ref" : describe(call, *value.as.ref))
                 : "a NULL ref";
  }
  return fmt::format("a value of the unknown kind {}", static_cast<int>(value.kind));
}

template <typename Real>
void store_real(void* address, const HunchValue& value) {
  const Real real = value.kind == HUNCH_FLOAT ? static_cast<Real>(value.as.real)
                    : value.kind == HUNCH_INT ? static_cast<Real>(value.as.integer)
                                              : static_cast<Real>(value.as.unsigned_integer);
  std::memcpy(address, &real, sizeof real);
}

template <typename T>
T read(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

HunchValue load_primitive(vm::ElementType element, const void* address) {
  switch (element) {
    case Boolean: return hunch_bool(read<uint8_t>(address) != 0);
    case I1: return hunch_int(read<int8_t>(address));
    case U1: return hunch_int(read<uint8_t>(address));
    case I2: return hunch_int(read<int16_t>(address));
    case Char:
    case U2: return hunch_int(read<uint16_t>(address));
    case I4: return hunch_int(read<int32_t>(address));
    case U4: return hunch_int(read<uint32_t>(address));
    case I8:
    case I: return hunch_int(read<int64_t>(address));
    case R4: return hunch_float(read<float>(address));
    case R8: return hunch_float(read<double>(address));
    default: return hunch_uint(read<uint64_t>(address));
  }
}

}  // namespace

bool fits(const Call& call, vm::Type* type, const HunchValue& value) {
  if (type->is_byref()) {
    return value.kind == HUNCH_REF && value.as.ref != nullptr &&
           (value.as.ref->kind == HUNCH_VOID || fits(call, type->element(), *value.as.ref));
  }
  if (type->is_nullable()) return is_null(value) || fits(call, type->instantiation()[0], value);
  switch (value.kind) {
    case HUNCH_BOOL: return type->element_type() == Boolean;
    case HUNCH_INT:
    case HUNCH_UINT: return integer_fits(type, value);
    case HUNCH_FLOAT: return is_real(type->element_type());
    case HUNCH_POINTER: return is_address(type) || type->element_type() == I || type->element_type() == U;
    case HUNCH_OBJECT: return object_fits(vm::Root<>(call.resolve_or_null(value.as.object, "object")), type);
    case HUNCH_TEXT:
      return type->is_reference_type() && vm::is_instance_of(call.world.core_type(vm::CoreType::String), type);
    case HUNCH_STRUCT:
      return value.as.bytes.data != nullptr && is_plain(type) && type->value_size() == value.as.bytes.size;
    default: return false;
  }
}

void check_fit(const Call& call, vm::Type* type, const HunchValue& value, FunctionRef<std::string()> place) {
  check_storable(type->is_byref() ? type->element() : type);
  if (!fits(call, type, value))
    refuse_argument("{} has the type {}, and cannot take {}", place(), type->display_name(), describe(call, value));
}

void store(const Call& call, vm::Type* type, void* address, const HunchValue& value) {
  const vm::RootedInteriors follows_its_object(&address);
  if (type->is_value_type()) type->ensure_loaded();
  if (value.kind == HUNCH_OBJECT || value.kind == HUNCH_TEXT) {
    vm::Object* object = value.kind == HUNCH_OBJECT ? call.resolve_or_null(value.as.object, "object")
                         : value.as.text != nullptr ? vm::new_string(value.as.text)
                                                    : nullptr;
    if (type->is_value_type()) return vm::unbox_into(type, object, address);
    return vm::store_reference(static_cast<vm::Object**>(address), object);
  }
  if (type->is_nullable()) {
    store(call, type->instantiation()[0], static_cast<char*>(address) + type->nullable_value_offset, value);
    *static_cast<bool*>(address) = true;
  } else if (value.kind == HUNCH_STRUCT) {
    std::memcpy(address, value.as.bytes.data, value.as.bytes.size);
  } else if (type->element_type() == R4) {
    store_real<float>(address, value);
  } else if (type->element_type() == R8) {
    store_real<double>(address, value);
  } else {
    std::memcpy(address, &value.as, type->value_size());
  }
}

HunchValue load(const Call& call, vm::Type* type, void* address) {
  if (type->is_reference_type()) return hunch_object(call.new_handle(*static_cast<vm::Object**>(address)));
  if (is_address(type)) return hunch_pointer(read<void*>(address));
  const vm::RootedInteriors follows_its_object(&address);
  if (const vm::ElementType element = type->underlying_element_type(); vm::is_primitive(element))
    return load_primitive(element, address);
  type->ensure_loaded();
  if (type->is_nullable() && read<uint8_t>(address) != 0)
    return load(call, type->instantiation()[0], static_cast<char*>(address) + type->nullable_value_offset);
  return hunch_object(call.new_handle(vm::box(type, address)));
}

vm::Object* resolve_self(const Call& call, HunchObject* self, vm::Type* owner, bool is_static) {
  if (is_static && self != nullptr)
    refuse_argument("`self` must be NULL for a static member of {}", owner->display_name());
  if (is_static) return nullptr;
  if (owner->is_nullable())
    refuse(HUNCH_UNSUPPORTED, "no object is a {}: a box holds its value", owner->display_name());
  const vm::Root<> object(call.resolve(self, "self"));
  if (object->type != owner && !vm::is_instance_of(object->type, owner))
    refuse_argument("`self` is a {}, and must be a {}", object->type->display_name(), owner->display_name());
  return object;
}

}  // namespace hunch::runtime::api
