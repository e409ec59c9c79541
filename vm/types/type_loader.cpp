// Finishes a type record: everything that an instance, the collector or CoreLib's view of a MethodTable needs.

#include <fmt/core.h>

#include <algorithm>

#include "base/bits.h"
#include "vm/failure.h"
#include "vm/limits.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/recursion_guard.h"
#include "vm/loader/world.h"
#include "vm/types/field.h"
#include "vm/types/field_layout.h"
#include "vm/types/method.h"
#include "vm/types/slot_map.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

constexpr uint32_t object_overhead = 16;  // The header and the type pointer.
constexpr uint32_t string_base_size = 22;
constexpr uint32_t vector_base_size = 24;
constexpr uint32_t bytes_per_dimension = 8;
constexpr uint32_t max_component_size = 0xFFFF;
constexpr uint32_t first_word[] = {0};

}  // namespace

// Gathers the answers with no lock held, then writes them all unless another thread has been quicker.
class TypeLoader {
 public:
  explicit TypeLoader(Type* type) : type_(type), context_(type->context()) {}

  void load() {
    if (Type* parent = type_->parent()) parent->ensure_loaded();
    if (type_->is_array()) prepare_array();
    if (type_->shared() != nullptr) prepare_class();
    if (type_->is_enum()) enum_element_type_ = type_->underlying_element_type();
    const uint32_t slot_count = type_->is_interface() ? 0 : type_->vtable_size();
    if (const auto announce = type_->world().before_first_instance) announce(type_);

    const std::lock_guard lock(type_->world().publication_mutex);
    if (type_->is_loaded()) return;
    type_->vtable = make_vtable(context_, slot_count);
    write_layout();
    type_->is_loaded_.store(true, std::memory_order_release);
  }

 private:
  void prepare_array() {
    Type* element = type_->element();
    element->ensure_loaded();
    if (element->value_size() > max_component_size) {
      fail(FailureKind::TypeLoad,
           fmt::format("Array of type '{}' from assembly '{}' cannot be created because base value type is too large.",
                       element->full_name(), element->module()->assembly()->identity().full_name()));
    }
    flags_ = element->value_size();
    base_size_ = vector_base_size + (type_->is_vector() ? 0 : bytes_per_dimension * type_->rank());
    if (element->is_reference_type()) gc_map_.references = first_word;
    if (element->is_value_type()) gc_map_ = element->gc_map();
  }

  void prepare_class() {
    layout_ = lay_out_fields(type_);
    gc_map_ = {context_.copy(layout_.references), context_.copy(layout_.byrefs)};
    const uint32_t room = align_up(std::max(layout_.size, layout_.room), sizeof(void*));
    base_size_ = type_->is_string() ? string_base_size : object_overhead + room;
    if (const Type* parent = type_->parent()) base_size_ = std::max(base_size_, parent->base_size);
    if (layout_.fields.size() > limits::fields)
      fail_type_load(type_, fmt::format("it has more than {} instance fields", limits::fields));
    if (type_->is_enum() &&
        (layout_.fields.size() != 1 || !layout_.fields[0]->type()->underlying_type()->is_primitive())) {
      fail_type_load(type_, "an enum must have one field, of a primitive type");
    }
    if (type_->is_enum() && layout_.size != layout_.fields[0]->type()->value_size())
      fail_type_load(type_, "an enum must be as large as its field");
    if (type_->is_nullable()) value_size_ = type_->instantiation()[0]->loaded()->value_size();
    if (!type_->is_value_type()) {
      if (slot_map(type_->definition()).has_finalizer) flags_ |= method_table::has_finalizer;
    } else if (type_->element_type() == ElementType::ValueType &&
               type_->definition()->default_constructor() != nullptr) {
      // CoreLib reads this bit only for the elements of arrays of structs.
      flags_ |= method_table::has_default_constructor;
    }
  }

  void write_layout() {
    for (size_t i = 0; i < layout_.fields.size(); ++i) layout_.fields[i]->offset_ = layout_.offsets[i];
    type_->instance_fields_ = context_.copy(layout_.fields);
    type_->field_bytes_ = layout_.size;
    type_->alignment_ = static_cast<uint16_t>(layout_.alignment);
    type_->gc_map_ = gc_map_;
    type_->references = context_.make_reference_map(gc_map_.references);
    type_->base_size = base_size_;
    type_->flags |= flags_ | (gc_map_.references.empty() ? 0 : method_table::contains_references);
    if (type_->is_array()) type_->element_handle = type_->element()->handle();
    type_->enum_element_type_ = enum_element_type_;
    if (type_->is_nullable()) {
      type_->nullable_argument = &type_->arguments_;
      type_->nullable_value_offset = layout_.offsets[1];
      type_->nullable_value_size = value_size_;
    }
  }

  Type* type_;
  LoadContext& context_;
  FieldLayout layout_;
  GcMap gc_map_;
  ElementType enum_element_type_{};
  uint32_t flags_ = 0;
  uint32_t base_size_ = 0;
  uint32_t value_size_ = 0;  // Of the T in a Nullable<T>.
};

void Type::load() {
  const RecursionGuard guard;
  if (guard.is_too_deep()) fail_too_deep(this, "it contains itself");
  TypeLoader(this).load();
}

}  // namespace hunch::vm
