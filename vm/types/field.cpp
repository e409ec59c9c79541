#include "vm/types/field.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/publish.h"
#include "vm/loader/world.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {

Field::Field(Type* owner, Token token)
    : owner_(owner),
      token_(token),
      attributes_(static_cast<uint16_t>(owner->module()->metadata().get(column::field_flags, token))) {}

std::string_view Field::name() const { return owner_->module()->metadata().get(column::field_name, token_); }
Bytes Field::signature_blob() const { return owner_->module()->metadata().get(column::field_signature, token_); }

Type* Field::type() {
  return lazily(type_, [&] {
    return SignatureDecoder(*owner_->module(), signature_blob(), owner_->generic_context()).field_type();
  });
}

bool Field::has_attribute(std::string_view namespace_name, std::string_view name) const {
  return owner_->module()->metadata().find_attribute(token_, {namespace_name, name}).has_value();
}

bool Field::is_thread_static() const {
  Answer answer = is_thread_static_.load(std::memory_order_relaxed);
  if (answer == Answer::Unknown) {
    answer = is_static() && has_attribute("System", "ThreadStaticAttribute") ? Answer::Yes : Answer::No;
    is_thread_static_.store(answer, std::memory_order_relaxed);
  }
  return answer == Answer::Yes;
}

uint32_t Field::offset() {
  owner_->ensure_loaded();
  return offset_;
}

void* Field::static_address() {
  return lazily(static_address_, [&] {
    if (!is_static() || is_literal()) {
      fail(FailureKind::MissingField, fmt::format("Field not found: '{}.{}'.", owner_->full_name(), name()));
    }
    if (type()->is_byref() || type()->is_byref_like())
      fail_type_load(owner_, "a static field is a byref or is byref-like");
    return has_rva() ? initial_data() : allocate_static_storage();
  });
}

void* Field::allocate_static_storage() {
  LoadContext& context = owner_->context();
  void* storage = context.allocate(align_up(type()->value_size(), sizeof(void*)),
                                   std::max<size_t>(type()->alignment(), sizeof(void*)));
  if (type()->is_reference_type()) context.add_root(storage, gc::ReferenceMap::single_reference(), this);
  if (type()->is_value_type()) context.add_root(storage, type()->references, this);
  return storage;
}

// Such fields stay in the image, where they may overlap and where programs rely on their order.
void* Field::initial_data() {
  const Module* module = owner_->module();
  const Token row = module->metadata().find(column::field_rva_field, token_);
  if (row == 0) fail_bad_image("a field has no initial data");
  if (type()->is_reference_type() || type()->contains_references()) {
    fail_type_load(owner_, "a field with initial data holds references");
  }
  const uint32_t address = module->metadata().get(column::field_rva_address, row);
  const Bytes data = ByteReader(module->metadata().data_at(address)).take(type()->value_size());
  // A pointer into the tables of a dynamic assembly would not keep it loaded.
  if (module->builder() != nullptr && module->context().is_collectible())
    return module->context().copy(data, sizeof(void*)).data();
  if (!is_init_only()) module->metadata().allow_writes();
  return const_cast<uint8_t*>(data.data());
}

uint32_t Field::thread_static_index() {
  uint32_t number = thread_static_number_.load(std::memory_order_relaxed);
  if (number == 0) {
    const uint32_t fresh = 1 + owner_->world().allocate_thread_static_index(owner_->context());
    if (thread_static_number_.compare_exchange_strong(number, fresh, std::memory_order_relaxed)) number = fresh;
  }
  return number - 1;
}

}  // namespace hunch::vm
