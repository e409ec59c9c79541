#include "vm/objects/boxing.h"

#include <fmt/core.h>

#include <cstring>
#include <optional>

#include "vm/failure.h"
#include "vm/objects/allocation.h"
#include "vm/objects/barriers.h"
#include "vm/objects/root.h"
#include "vm/types/casting.h"
#include "vm/types/lookup_table.h"
#include "vm/types/type.h"
#include "vm/types/type_names.h"

namespace hunch::vm {

Object* box(Type* type, const void* value) {
  if (!type->is_value_type()) return *static_cast<Object* const*>(value);
  auto* bytes = static_cast<uint8_t*>(const_cast<void*>(value));
  const RootedInteriors address(&bytes);
  type->ensure_loaded();  // This may run a resolver, which may collect.
  if (type->is_nullable()) {
    const bool has_value = bytes[0] != 0;
    return has_value ? box(type->instantiation()[0], bytes + type->nullable_value_offset) : nullptr;
  }

  const gc::Barrier& barrier = Thread::current().barrier;
  std::optional<RootedValue> contents;
  if (!barrier.is_young(bytes) && !barrier.is_old(bytes)) contents.emplace(type, bytes);

  Object* object = new_object(type);
  copy_with_barriers(object->data(), bytes, type->value_size());
  return object;
}

void* unbox(Type* type, Object* object) {
  if (object == nullptr) fail(FailureKind::NullReference);
  if (object->type == type) return object->data();
  if (!can_unbox(object->type, type)) fail_cast(object->type, type);
  if (!find_in_lookup_table(object->type, unboxing_key(type)))
    add_to_lookup_table(object->type, unboxing_key(type), type->context(), 1);
  return object->data();
}

void unbox_into(Type* type, Object* object, void* destination) {
  const size_t size = type->value_size();
  if (!type->is_nullable()) return copy_with_barriers(destination, unbox(type, object), size);
  if (object == nullptr) {
    std::memset(destination, 0, size);
    return;
  }
  if (object->type != type->instantiation()[0]) fail_cast(object->type, type);
  auto* bytes = static_cast<uint8_t*>(destination);
  std::memset(bytes, 0, type->nullable_value_offset);
  bytes[0] = 1;
  copy_with_barriers(bytes + type->nullable_value_offset, object->data(), type->nullable_value_size);
}

void fail_cast(Type* from, Type* to) {
  fail(FailureKind::InvalidCast,
       fmt::format("Unable to cast object of type '{}' to type '{}'.", unnested_name(from), unnested_name(to)));
}

}  // namespace hunch::vm
