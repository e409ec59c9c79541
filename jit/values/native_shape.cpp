#include "jit/values/native_shape.h"

#include <algorithm>
#include <vector>

#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

using vm::Conversion;
using vm::Scalar;

struct Pieces {
  std::vector<vm::Piece> scalars;
  std::vector<uint32_t> short_vectors;  // Their offsets.
  std::vector<uint32_t> fillers;        // Those of the bytes of structs that have no fields.
};

// Four vectors. A larger struct never travels in registers.
constexpr uint32_t largest_classified_size = 64;

// A fixed buffer, like an inline array, is a struct whose one field repeats to its end.
uint32_t repeats_of_field(vm::Type* type, uint32_t size, uint32_t field_size) {
  return type->instance_fields().size() == 1 && type->has_opaque_layout() ? size / field_size : 1;
}

void add_pieces(vm::Type* type, uint32_t offset, Pieces& pieces) {
  const vm::ValueLayout& layout = vm::layout_of(type);
  if (!layout.is_struct) return pieces.scalars.push_back({offset, layout.pieces[0].scalar});
  if (type->is_named("System.Runtime.Intrinsics", "Vector64`1")) return pieces.short_vectors.push_back(offset);
  if (type->is_named("System.Runtime.Intrinsics", "Vector128`1"))
    return pieces.scalars.push_back({offset, Scalar::V128});
  if (type->instance_fields().empty()) {
    for (const vm::Piece& piece : layout.pieces) pieces.fillers.push_back(offset + piece.offset);
  }
  for (vm::Field* field : type->instance_fields()) {
    const uint32_t size = field->type()->value_size();
    for (uint32_t i = 0; i < repeats_of_field(type, layout.size - field->offset(), size); i++)
      add_pieces(field->type(), offset + field->offset() + i * size, pieces);
  }
}

Scalar scalar_of(const vm::NativeForm& form) {
  if (form.is(Conversion::Date)) return Scalar::F64;
  return form.size == 1 ? Scalar::U8 : form.size == 4 ? Scalar::I32 : Scalar::I64;
}

void add_pieces(const vm::NativeForm& form, uint32_t offset, Pieces& pieces) {
  switch (form.conversion) {
    case Conversion::Copy: return add_pieces(form.type, offset, pieces);
    case Conversion::InlineString:
      for (uint32_t i = 0; i < form.size; i++) pieces.scalars.push_back({offset + i, Scalar::U8});
      return;
    case Conversion::InlineArray:
      for (uint32_t i = 0; i < form.count; i++) add_pieces(*form.element, offset + i * form.element->size, pieces);
      return;
    case Conversion::Struct:
    case Conversion::InlineClass:
      for (const vm::NativeField& field : vm::native_layout(form.type).fields) {
        for (uint32_t i = 0; i < repeats_of_field(form.type, form.size - field.offset, field.form.size); i++)
          add_pieces(field.form, offset + field.offset + i * field.form.size, pieces);
      }
      return;
    default: return pieces.scalars.push_back({offset, scalar_of(form)});
  }
}

template <typename Source>
const vm::ValueLayout& struct_shape(const Source& source, uint32_t size, uint32_t alignment, Arena& arena) {
  Pieces found;
  if (size <= largest_classified_size) add_pieces(source, 0, found);
  // A short vector travels as a double does, but AAPCS64 does not call a struct of both homogeneous.
  std::vector<vm::Piece>& pieces = found.scalars;
  const bool has_double = std::ranges::count(pieces, Scalar::F64, &vm::Piece::scalar) != 0;
  for (const uint32_t offset : found.short_vectors) pieces.push_back({offset, has_double ? Scalar::F32 : Scalar::F64});
  // Such a byte leaves the choice of register to the fields in its word, if there are any.
  for (const uint32_t offset : found.fillers) {
    if (std::ranges::none_of(pieces, [&](vm::Piece piece) { return piece.offset / 8 == offset / 8; }))
      pieces.push_back({offset, Scalar::U8});
  }
  const auto key = [](vm::Piece piece) { return std::pair(piece.offset, piece.scalar); };
  std::ranges::sort(pieces, {}, key);
  pieces.erase(std::ranges::unique(pieces, {}, key).begin(), pieces.end());
  return *arena.make<vm::ValueLayout>(size, alignment, true, arena.copy(std::span(pieces)));
}

}  // namespace

const vm::ValueLayout& shape_of(vm::Type* type, Arena& arena) {
  const vm::ValueLayout& layout = vm::layout_of(type);
  return layout.is_struct && layout.traced.empty() ? struct_shape(type, layout.size, layout.alignment, arena) : layout;
}

const vm::ValueLayout& shape_of(const vm::NativeForm& form, Arena& arena) {
  if (form.is(Conversion::Copy)) return shape_of(form.type, arena);
  if (form.is(Conversion::Struct)) return struct_shape(form, form.size, form.alignment, arena);
  return vm::layout_of(scalar_of(form));
}

}  // namespace hunch::jit
