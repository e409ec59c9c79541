#include "vm/objects/thread_statics.h"

#include <algorithm>
#include <cstring>

#include "vm/loader/load_context.h"
#include "vm/objects/root.h"
#include "vm/threads/thread_details.h"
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
  if (addresses_[index] != nullptr) return addresses_[index];

  LoadContext& context = field->owner()->context();
  if (context.is_collectible()) {
    void* spare = context.take_spare_thread_static(field);
    addresses_[index] = spare != nullptr ? spare : field->allocate_static_storage();
    borrowed_values_.push_back({field, addresses_[index]});
  } else {
    addresses_[index] = storage_.allocate(size, std::max<size_t>(type->alignment(), sizeof(void*)));
    values_.push_back({field, addresses_[index]});
  }
  return addresses_[index];
}

void ThreadStatics::visit(gc::RootVisitor& visitor) const {
  for (const Value& value : values_) visit_value(value.field->type(), value.address, visitor);
}

const Field* ThreadStatics::field_at(const void* address) const {
  for (const Value& value : values_) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(value.address);
    if (offset < value.field->type()->value_size()) return value.field;
  }
  return nullptr;
}

void ThreadStatics::forget_dead() {
  std::erase_if(borrowed_values_, [&](const Value& value) {
    if (!value.field->owner()->context().is_dead()) return false;
    addresses_[value.field->thread_static_index()] = nullptr;
    return true;
  });
}

void ThreadStatics::release() {
  for (const Value& value : borrowed_values_) {
    std::memset(value.address, 0, value.field->type()->value_size());
    value.field->owner()->context().add_spare_thread_static(value.field, value.address);
  }
  borrowed_values_.clear();
}

void* thread_static_address(Field* field) {
  Thread& thread = Thread::current();
  ThreadStatics& statics = *thread.details().statics;
  void* address = statics.address_of(field);
  thread.thread_statics = statics.addresses().data();
  thread.thread_static_count = static_cast<uint32_t>(statics.addresses().size());
  return address;
}

}  // namespace hunch::vm
