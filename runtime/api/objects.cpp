// Object handles, boxes, fields, strings and arrays.

#include <cstring>

#include "runtime/api/signatures.h"
#include "runtime/api/values.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/metadata/columns.h"
#include "vm/metadata/metadata.h"
#include "vm/objects/allocation.h"
#include "vm/objects/boxing.h"
#include "vm/objects/thread_statics.h"
#include "vm/services/class_initialization.h"
#include "vm/types/field.h"
#include "vm/types/type.h"

namespace hunch::runtime::api {
namespace {

void release(const Call& call, const void* handle, HandleKind kind, const char* name) {
  // The second look-up explains a race with another release.
  do {
    call.find(handle, kind, name);
  } while (!call.embedding.handles.remove(reinterpret_cast<Handle>(handle)));
}

std::string name_of(vm::Field* field) { return fmt::format("{}.{}", field->owner()->display_name(), field->name()); }

void check_usable(vm::Field* field) {
  if (field->owner()->contains_generic_parameters()) refuse_argument("{} needs type arguments", name_of(field));
  check_storable(field->type());
}

// Good until the next collection.
void* address_of(vm::Field* field, const vm::Root<>& self) {
  if (!field->is_static()) {
    const uint32_t offset = field->offset();
    return self->data() + offset;
  }
  vm::ensure_initialized(field->owner());
  return field->is_thread_static() ? vm::thread_static_address(field) : field->static_address();
}

// A const has no storage, only its value in the metadata.
HunchValue load_constant(const Call& call, vm::Field* field) {
  const vm::Metadata& metadata = field->owner()->module()->metadata();
  const vm::Token row = metadata.find(vm::column::constant_parent, field->token());
  if (row == 0) refuse(HUNCH_LOAD_FAILED, "the const {} has no value", name_of(field));
  const vm::Bytes bytes = metadata.get(vm::column::constant_value, row);
  if (static_cast<vm::ElementType>(metadata.get(vm::column::constant_type, row) & 0xFF) == vm::ElementType::String) {
    vm::String* string = vm::new_string_of_length(std::ssize(bytes) / 2);
    std::memcpy(string->chars(), bytes.data(), size_t{2} * string->length);
    return hunch_object(call.new_handle(string));
  }
  if (field->type()->is_reference_type()) return hunch_object(nullptr);
  uint64_t word = 0;
  if (!field->type()->underlying_type()->is_primitive() || bytes.size() > sizeof word)
    refuse(HUNCH_LOAD_FAILED, "the const {} has an invalid value", name_of(field));
  std::memcpy(&word, bytes.data(), bytes.size());
  return load(call, field->type(), &word);
}

vm::Array* resolve_array(const Call& call, HunchObject* array) {
  vm::Object* object = call.resolve(array, "array");
  if (!object->type->is_array()) refuse_argument("{} is not an array", object->type->display_name());
  return static_cast<vm::Array*>(object);
}

void* element_address(vm::Array* array, size_t index) {
  if (index >= array->length) refuse_argument("the index {} is outside an array of {}", index, array->length);
  return array->elements() + index * array->element_size();
}

}  // namespace

extern "C" {

HunchStatus hunch_release(HunchObject* object) {
  if (object == nullptr) return HUNCH_OK;
  return enter([&](Call& call) { release(call, object, HandleKind::Object, "object"); });
}

HunchStatus hunch_retain(HunchObject* object, HunchObject** out) {
  return enter([&](Call& call) {
    require(out, "out");
    *out = call.new_handle(call.resolve_or_null(object, "object"));
  });
}

HunchStatus hunch_new_weak(HunchObject* object, HunchWeak** out) {
  return enter([&](Call& call) {
    require(out, "out");
    *out = reinterpret_cast<HunchWeak*>(
        call.embedding.handles.add(HandleKind::Weak, {call.resolve(object, "object")}, gc::HandleKind::Weak));
  });
}

HunchStatus hunch_retain_weak(HunchWeak* weak, HunchObject** out) {
  return enter([&](Call& call) {
    require(out, "out");
    *out = call.new_handle(call.find(weak, HandleKind::Weak, "weak").object);
  });
}

HunchStatus hunch_release_weak(HunchWeak* weak) {
  if (weak == nullptr) return HUNCH_OK;
  return enter([&](Call& call) { release(call, weak, HandleKind::Weak, "weak"); });
}

HunchStatus hunch_is_same_object(HunchObject* first, HunchObject* second, bool* out) {
  return enter([&](Call& call) {
    *require(out, "out") = call.resolve_or_null(first, "first") == call.resolve_or_null(second, "second");
  });
}

HunchStatus hunch_get_type(HunchObject* object, HunchType** out) {
  return enter([&](Call& call) { *require(out, "out") = call.handle_of(call.resolve(object, "object")->type); });
}

HunchStatus hunch_box(HunchType* type, HunchValue value, HunchObject** out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Type* boxed = call.resolve(type);
    if (boxed->is_type_desc()) refuse_argument("{} cannot be boxed", boxed->display_name());
    check_fit(call, boxed, value, [] { return std::string("the box"); });
    vm::Root<> object(boxed->is_value_type() ? vm::new_object(boxed) : nullptr);
    store(call, boxed,
          boxed->is_value_type() ? static_cast<void*>(object->data()) : static_cast<void*>(object.address()), value);
    *out = call.new_handle(boxed->is_nullable() ? vm::box(boxed, object->data()) : object.get());
  });
}

HunchStatus hunch_unbox(HunchObject* box, void* out, size_t size) {
  return enter([&](Call& call) {
    const vm::Root<> object(call.resolve(box, "box"));
    vm::Type* type = object->type;
    if (!is_plain(type)) refuse_argument("{} is not a plain value", type->display_name());
    if (size != type->value_size())
      refuse_argument("{} has {} bytes, and not {}", type->display_name(), type->value_size(), size);
    std::memcpy(require(out, "out"), object->data(), size);
  });
}

HunchStatus hunch_get_field(HunchField* field, HunchObject* self, HunchValue* out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Field* found = call.resolve(field);
    check_usable(found);
    const vm::Root<> object(resolve_self(call, self, found->owner(), found->is_static()));
    *out = found->is_literal() ? load_constant(call, found) : load(call, found->type(), address_of(found, object));
  });
}

HunchStatus hunch_set_field(HunchField* field, HunchObject* self, HunchValue value) {
  return enter([&](Call& call) {
    vm::Field* found = call.resolve(field);
    check_usable(found);
    // Optimised code takes a readonly static for a constant.
    if (found->is_literal() || found->has_rva() || (found->is_static() && found->is_init_only()))
      refuse_argument("{} is read-only", name_of(found));
    const vm::Root<> object(resolve_self(call, self, found->owner(), found->is_static()));
    check_fit(call, found->type(), value, [&] { return name_of(found); });
    store(call, found->type(), address_of(found, object), value);
  });
}

HunchStatus hunch_new_string(HunchRuntime* runtime, const char* text, size_t size, HunchObject** out) {
  return enter([&](Call& call) {
    call.check(runtime);
    require(out, "out");
    if (size > size_t{3} * vm::String::max_length) refuse_argument("no string can hold {} bytes", size);
    *out = call.new_handle(vm::new_string(std::string_view(require(text, "text"), size)));
  });
}

HunchStatus hunch_get_text(HunchObject* string, const char** out, size_t* size) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Object* object = call.resolve(string, "string");
    if (!object->type->is_string()) refuse_argument("{} is not a string", object->type->display_name());
    const auto* text = call.describe<std::string>(
        string, [&](std::string& made) { made = vm::to_utf8(static_cast<vm::String*>(object)); });
    *out = text->c_str();
    if (size != nullptr) *size = text->size();
  });
}

HunchStatus hunch_new_array(HunchType* element, size_t length, HunchObject** out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Type* type = call.resolve(element, "element");
    check_storable(type);
    if (length > vm::Array::max_length) refuse_argument("no array can have {} elements", length);
    *out = call.new_handle(vm::new_vector(type->vector_type(), static_cast<intptr_t>(length)));
  });
}

HunchStatus hunch_get_length(HunchObject* array, size_t* out) {
  return enter([&](Call& call) { *require(out, "out") = resolve_array(call, array)->length; });
}

HunchStatus hunch_get_element(HunchObject* array, size_t index, HunchValue* out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Array* object = resolve_array(call, array);
    *out = load(call, object->type->element(), element_address(object, index));
  });
}

HunchStatus hunch_set_element(HunchObject* array, size_t index, HunchValue value) {
  return enter([&](Call& call) {
    const vm::Root<vm::Array> object(resolve_array(call, array));
    vm::Type* type = object->type->element();
    check_fit(call, type, value, [] { return std::string("the element"); });
    store(call, type, element_address(object, index), value);
  });
}

HunchStatus hunch_pin(HunchObject* array, size_t element_size, void** data, size_t* length, HunchPin** out) {
  return enter([&](Call& call) {
    require(data, "data");
    require(length, "length");
    require(out, "out");
    const bool is_string = call.resolve(array, "array")->type->is_string();
    const vm::Root<vm::Array> object(is_string ? static_cast<vm::Array*>(call.resolve(array, "array"))
                                               : resolve_array(call, array));
    vm::Type* type = object->type;
    if (!is_string && !is_plain(type->element()))
      refuse_argument("{} is not an array of plain values", type->display_name());
    if (element_size != type->component_size())
      refuse_argument("an element of {} has {} bytes, and not {}", type->display_name(), type->component_size(),
                      element_size);
    *out = reinterpret_cast<HunchPin*>(call.embedding.handles.add(HandleKind::Pin, {object}, gc::HandleKind::Pinned));
    *data = is_string ? &object->at<uint8_t>(vm::String::chars_offset) : object->elements();
    *length = object->length;
  });
}

HunchStatus hunch_unpin(HunchPin* pin) {
  return enter([&](Call& call) { release(call, pin, HandleKind::Pin, "pin"); });
}

}  // extern "C"
}  // namespace hunch::runtime::api
