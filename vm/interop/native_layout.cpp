#include "vm/interop/native_layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bits.h"
#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/publish.h"
#include "vm/loader/world.h"
#include "vm/types/field.h"
#include "vm/types/field_layout.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

// Classes with layout are embedded, so unlike structs they can be made to contain themselves.
constexpr int deepest_nesting = 64;

[[noreturn]] void refuse(Type* type, std::string_view fault) {
  fail(FailureKind::TypeLoad,
       fmt::format("Type '{}' cannot be marshaled as an unmanaged structure; its native layout {}.", type->full_name(),
                   fault));
}

uint32_t checked_size(uint64_t size, Type* type) {
  if (size > NativeLayout::max_size) refuse(type, "is too large");
  return static_cast<uint32_t>(size);
}

NativeForm form_of(Field& field, int depth) {
  Type* owner = field.owner();
  const Encoding char_set = (owner->attributes() & type_flags::unicode_class) != 0 ? Encoding::Utf16 : Encoding::Utf8;
  try {
    return native_form(field.type(), {FormSite::Kind::Field, marshal_as_blob(owner->module(), field.token()), char_set,
                                      owner->context(), depth + 1});
  } catch (const Failure& failure) {
    if (failure.kind != FailureKind::MarshalDirective) throw;
    const std::string_view space = owner->namespace_name();
    fail(FailureKind::TypeLoad, fmt::format("Cannot marshal field '{}' of type '{}{}{}': {}", field.name(), space,
                                            space.empty() ? "" : ".", owner->name(), failure.message));
  }
}

NativeLayout scalar(uint32_t size, bool is_blittable) { return {size, size, is_blittable}; }

// Nothing is converted, not even a bool or a char.
NativeLayout managed_layout(Type* type) {
  NativeLayout layout{type->value_size(), type->alignment(), true};
  std::vector<NativeField> fields;
  for (Field* field : type->instance_fields()) {
    Type* part = field->type();
    fields.push_back({field, field->offset(), {Conversion::Copy, part, part->value_size(), part->alignment()}});
  }
  layout.fields = type->context().copy(fields);
  return layout;
}

NativeLayout compute_layout(Type* type, int depth) {
  if (depth > deepest_nesting) refuse(type, "contains a recursive definition so no meaningful size can be computed");
  if (type->is_void()) return scalar(1, true);
  if (type->is(CoreType::Boolean)) return scalar(4, false);
  if (type->is(CoreType::Char)) return scalar(1, false);
  if (type->is_primitive() || type->is_type_desc()) return scalar(type->value_size(), true);
  if (has_extended_layout(type)) return managed_layout(type);

  const Metadata& metadata = type->module()->metadata();
  const Token class_layout = metadata.find(column::class_layout_parent, type->token());
  const uint32_t packing = class_layout != 0 ? metadata.get(column::class_layout_packing, class_layout) : 0;
  const uint32_t declared_size = class_layout != 0 ? metadata.get(column::class_layout_size, class_layout) : 0;

  NativeLayout layout;
  if (!type->is_value_type() && has_native_layout(type->parent())) layout = native_layout(type->parent(), depth + 1);
  std::vector<NativeField> fields(layout.fields.begin(), layout.fields.end());
  if (fields.empty() && layout.size == 1) layout.size = 0;  // An empty base class takes no room.
  const uint32_t base_size = layout.size;
  for (Field& field : type->fields()) {
    if (field.is_static()) continue;
    const NativeForm form = form_of(field, depth);
    const uint32_t alignment = packing != 0 ? std::min(form.alignment, packing) : form.alignment;
    uint64_t offset = align_up(layout.size, alignment);
    if (type->has_explicit_layout()) {
      offset = uint64_t{base_size} +
               metadata.get(column::field_layout_offset, metadata.find(column::field_layout_field, field.token()));
    }
    const uint64_t size = uint64_t{form.size} * std::max(type->inline_array_length(), 1U);
    fields.push_back({&field, checked_size(offset, type), form});
    layout.size = std::max(layout.size, checked_size(offset + size, type));
    layout.alignment = std::max(layout.alignment, alignment);
    layout.is_blittable &= form.is(Conversion::Copy);
  }
  if (layout.is_blittable) {
    for (NativeField& placed : fields) placed.offset = placed.field->offset();
  }
  layout.fields = type->context().copy(fields);

  // C sees the object itself, with all the oddities of its managed layout.
  if (layout.is_blittable) {
    layout.size = std::max(type->field_bytes(), type->has_explicit_layout() ? 0U : 1U);
    if (type->is_value_type()) layout.alignment = type->alignment();
    return layout;
  }
  if (declared_size != 0) {
    layout.size = std::max(layout.size, checked_size(uint64_t{base_size} + declared_size, type));
  } else if (type->inline_array_length() == 0) {
    layout.size = std::max(align_up(layout.size, layout.alignment), 1U);
  }
  return layout;
}

}  // namespace

bool has_native_layout(Type* type) {
  if (type->is_primitive() || type->is_pointer() || type->is_function_pointer()) return true;
  return !type->is_array() && (type->attributes() & (type_flags::sequential_layout | type_flags::explicit_layout)) != 0;
}

const NativeLayout& native_layout(Type* type, int depth) {
  return *lazily(type->known_native_layout, [&] {
    NativeLayout layout = compute_layout(type, depth);
    layout.structure_stub = type->context().make<std::atomic<Method*>>();
    return type->context().make<NativeLayout>(layout);
  });
}

Bytes marshal_as_blob(Module* module, Token owner) {
  const Token row = module->metadata().find(column::field_marshal_parent, owner);
  return row == 0 ? Bytes() : module->metadata().get(column::field_marshal_native_type, row);
}

Method* structure_stub(Type* type) {
  return lazily(*native_layout(type).structure_stub, [&] {
    Type* marshal = type->world().find_core_type("System.Runtime.InteropServices", "Marshal");
    return marshal->find_method("DestroyStructure", 1)->instantiate(type)->stub(StubKind::Structure);
  });
}

}  // namespace hunch::vm
