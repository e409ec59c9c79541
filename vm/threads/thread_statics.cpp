#include "vm/threads/thread_statics.h"

#include <algorithm>

#include "vm/objects/root.h"
#include "vm/types/field.h"
#include "vm/types/type.h"

namespace hunch::vm {

void* ThreadStatics::address_of(Field* field) {
  const uint32_t index = field->thread_static_index();
  if (index < addresses_.size() && addresses_[index] != nullptr) return addresses_[index];

  // Loading the type can run managed code, which may come back here for the same field.
  Type* type = field->type();
  const size_t size = type->value_size();
  if (index >= addresses_.size()) addresses_.resize(index + 1);
  if (addresses_[index] == nullptr) {
    addresses_[index] = storage_.allocate(size, std::max<size_t>(type->alignment(), sizeof(void*)));
    values_.push_back({type, addresses_[index]});
  }
  return addresses_[index];
}

void ThreadStatics::visit(gc::RootVisitor& visitor) const {
  for (const Value& value : values_) visit_value(value.type, value.address, visitor);
}

}  // namespace hunch::vm
