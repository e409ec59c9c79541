#include "vm/objects/reflection_objects.h"

#include "vm/loader/load_context.h"
#include "vm/loader/publish.h"
#include "vm/loader/world.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/objects/frozen.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/validation/validation.h"

namespace hunch::vm {
namespace {

[[gnu::cold]] uint32_t find_handle_offset(Type* runtime_type) {
  return Object::data_offset + runtime_type->find_field("m_handle")->offset();
}

// CoreLib is one fixed build, so this is the same in every World.
[[gnu::always_inline]] inline intptr_t& handle_of(Object* runtime_type) {
  static const uint32_t offset = find_handle_offset(runtime_type->type);
  return runtime_type->at<intptr_t>(offset);
}

Object* wrap_handle(Type* stub_class, LiteralName field_name, void* handle, const LoadContext& context) {
  Object* stub = new_object(stub_class);
  field<void*>(stub, field_name) = handle;
  if (context.is_collectible()) field<Object*>(stub, "m_keepalive") = context.anchor();
  return stub;
}

}  // namespace

Object* runtime_type_object(Type* type) {
  if (Object* known = type->auxiliary_data->exposed_object.load(std::memory_order_acquire)) return known;
  Object* object = lazily(type->exposed_object, [&] {
    validate(type);
    type->ensure_loaded();
    Type* runtime_type = type->world().core_type(CoreType::RuntimeType);
    runtime_type->ensure_loaded();
    Object* made = make_frozen_object(type->context().allocate(runtime_type->base_size), runtime_type);
    handle_of(made) = type->handle();
    return made;
  });
  type->auxiliary_data->exposed_object.store(object, std::memory_order_release);
  return object;
}

Type* type_of_runtime_type(Object* runtime_type) {
  return runtime_type == nullptr ? nullptr : Type::from_handle(handle_of(runtime_type));
}

Object* runtime_method_stub_object(Method* method) {
  return wrap_handle(method->world().core_type(CoreType::RuntimeMethodInfoStub), "m_value", method, method->context());
}

Object* runtime_field_stub_object(Field* field) {
  return wrap_handle(field->owner()->world().core_type(CoreType::RuntimeFieldInfoStub), "m_fieldHandle", field,
                     field->owner()->context());
}

}  // namespace hunch::vm
