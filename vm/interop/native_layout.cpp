#include "vm/interop/native_layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bits.h"
#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/types/field.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

// The members of UnmanagedType that change a field's size.
enum class Unmanaged : uint8_t {
  Default = 0,
  I1 = 3,
  U1 = 4,
  I2 = 5,
  U2 = 6,
  Currency = 15,
  InlineString = 23,
  InlineArray = 30,
};

// A field's [MarshalAs].
struct Directive {
  Unmanaged as = Unmanaged::Default;
  uint32_t count = 0;
  Unmanaged elements_as = Unmanaged::Default;
};

// Classes with layout are embedded, so unlike structs they can be made to contain themselves.
constexpr int deepest_nesting = 64;
constexpr uint64_t largest_size = 0x7FFFFFFF;

NativeLayout layout_of(Type* type, int depth);

[[noreturn]] void refuse(Type* type) {
  fail(FailureKind::Argument,
       fmt::format(
           "Type '{}' cannot be marshaled as an unmanaged structure; no meaningful size or offset can be computed.",
           type->full_name()));
}

uint32_t checked_size(uint64_t size, Type* type) {
  if (size > largest_size) refuse(type);
  return static_cast<uint32_t>(size);
}

Directive directive_of(Field* field) {
  const Metadata& metadata = field->owner()->module()->metadata();
  const Token row = metadata.find(column::field_marshal_parent, field->token());
  if (row == 0) return {};
  ByteReader reader(metadata.get(column::field_marshal_native_type, row));
  Directive directive{static_cast<Unmanaged>(reader.byte())};
  if (directive.as != Unmanaged::InlineString && directive.as != Unmanaged::InlineArray) return directive;
  if (!reader.at_end()) directive.count = reader.compressed();
  if (!reader.at_end()) directive.elements_as = static_cast<Unmanaged>(reader.byte());
  return directive;
}

NativeLayout scalar(uint32_t size, bool is_blittable) { return {size, size, is_blittable}; }

NativeLayout layout_of_field(Type* owner, Type* type, const Directive& directive, int depth) {
  const uint32_t char_size = (owner->attributes() & type_flags::unicode_class) != 0 ? 2 : 1;
  const bool as_byte = directive.as == Unmanaged::I1 || directive.as == Unmanaged::U1;
  const bool as_short = directive.as == Unmanaged::I2 || directive.as == Unmanaged::U2;
  type = type->underlying_type();

  if (type->is(CoreType::Boolean)) return scalar(as_byte ? 1 : 4, false);
  if (type->is(CoreType::Char)) return as_short || (!as_byte && char_size == 2) ? scalar(2, true) : scalar(1, false);
  if (type->is_string() && directive.as == Unmanaged::InlineString) {
    return {checked_size(uint64_t{directive.count} * char_size, owner), char_size, false};
  }
  if (type->is_vector() && directive.as == Unmanaged::InlineArray) {
    const NativeLayout element = layout_of_field(owner, type->element(), {directive.elements_as}, depth);
    return {checked_size(uint64_t{directive.count} * element.size, owner), element.alignment, false};
  }
  if (type->is_named("System", "DateTime") || directive.as == Unmanaged::Currency) return scalar(8, false);
  if (has_native_layout(type)) {
    NativeLayout nested = layout_of(type, depth + 1);
    nested.is_blittable &= !type->is_reference_type();
    return nested;
  }

  bool is_pointer = type->is_string() || type->is_delegate() || type->is_vector();
  for (Type* base = type; base != nullptr && !is_pointer; base = base->parent()) {
    is_pointer = base->is_named("System.Runtime.InteropServices", "SafeHandle") ||
                 base->is_named("System.Runtime.InteropServices", "CriticalHandle");
  }
  if (!is_pointer) refuse(owner);
  return scalar(sizeof(void*), false);
}

NativeLayout layout_of(Type* type, int depth) {
  if (!has_native_layout(type) || depth > deepest_nesting) refuse(type);
  if (type->is_void()) return scalar(1, true);
  if (type->is(CoreType::Boolean)) return scalar(4, false);
  if (type->is(CoreType::Char)) return scalar(1, false);
  if (type->is_primitive() || type->is_type_desc()) return scalar(type->value_size(), true);

  const Metadata& metadata = type->module()->metadata();
  const Token class_layout = metadata.find(column::class_layout_parent, type->token());
  const uint32_t packing = class_layout != 0 ? metadata.get(column::class_layout_packing, class_layout) : 0;
  const uint32_t declared_size = class_layout != 0 ? metadata.get(column::class_layout_size, class_layout) : 0;

  NativeLayout layout;
  if (!type->is_value_type() && !type->parent()->is(CoreType::Object)) layout = layout_of(type->parent(), depth + 1);
  const uint32_t base_size = layout.size;
  for (Field& field : type->fields()) {
    if (field.is_static()) continue;
    const NativeLayout member = layout_of_field(type, field.type(), directive_of(&field), depth);
    const uint32_t alignment = packing != 0 ? std::min(member.alignment, packing) : member.alignment;
    uint64_t offset = align_up(layout.size, alignment);
    if (type->has_explicit_layout()) {
      offset = uint64_t{base_size} +
               metadata.get(column::field_layout_offset, metadata.find(column::field_layout_field, field.token()));
    }
    const uint64_t size = uint64_t{member.size} * std::max(type->inline_array_length(), 1U);
    layout.fields.push_back({&field, checked_size(offset, type)});
    layout.size = std::max(layout.size, checked_size(offset + size, type));
    layout.alignment = std::max(layout.alignment, alignment);
    layout.is_blittable &= member.is_blittable;
  }

  // The managed layout knows of the types, such as Int128, that are aligned beyond their fields.
  if (layout.is_blittable && type->is_value_type()) layout.alignment = type->alignment();
  layout.size = declared_size != 0 ? std::max(layout.size, checked_size(uint64_t{base_size} + declared_size, type))
                                   : std::max(align_up(layout.size, layout.alignment), 1U);
  return layout;
}

}  // namespace

bool has_native_layout(Type* type) {
  if (type->is_primitive() || type->is_pointer() || type->is_function_pointer()) return true;
  return !type->is_array() && (type->attributes() & (type_flags::sequential_layout | type_flags::explicit_layout)) != 0;
}

NativeLayout native_layout(Type* type) { return layout_of(type, 0); }

}  // namespace hunch::vm
