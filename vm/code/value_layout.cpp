#include "vm/code/value_layout.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "base/os_processor.h"
#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/publish.h"
#include "vm/loader/recursion_guard.h"
#include "vm/loader/world.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

std::optional<Scalar> scalar_of(Type* type) {
  switch (type->underlying_element_type()) {
    case ElementType::I1: return Scalar::I8;
    case ElementType::Boolean:
    case ElementType::U1: return Scalar::U8;
    case ElementType::I2: return Scalar::I16;
    case ElementType::Char:
    case ElementType::U2: return Scalar::U16;
    case ElementType::I4:
    case ElementType::U4: return Scalar::I32;
    case ElementType::I8:
    case ElementType::U8:
    case ElementType::I:
    case ElementType::U:
    case ElementType::Pointer:
    case ElementType::FunctionPointer: return Scalar::I64;
    case ElementType::R4: return Scalar::F32;
    case ElementType::R8: return Scalar::F64;
    case ElementType::ByRef: return Scalar::Byref;
    case ElementType::Class:
    case ElementType::Array:
    case ElementType::Vector: return Scalar::Ref;
    case ElementType::ValueType: return std::nullopt;
    default: fail(FailureKind::InvalidProgram, "There are no values of type '" + type->full_name() + "'.");
  }
}

// Covers every byte, with the widest integers that fit between the traced pieces.
std::vector<Piece> cover_bytes(uint32_t size, std::span<const Piece> traced) {
  std::vector<Piece> pieces;
  for (uint32_t offset = 0; offset < size && pieces.size() <= max_listed_pieces;) {
    const uint32_t left = size - offset;
    Scalar scalar = left >= 8 ? Scalar::I64 : left >= 4 ? Scalar::I32 : left >= 2 ? Scalar::U16 : Scalar::U8;
    if (!traced.empty() && traced.front().offset == offset) {
      scalar = traced.front().scalar;
      traced = traced.subspan(1);
    }
    pieces.push_back({offset, scalar});
    offset += size_of(scalar);
  }
  return pieces;
}

// Returns nothing if there are too many.
std::vector<Piece> pieces_of_fields(Type* type) {
  std::vector<Piece> pieces;
  for (Field* field : type->instance_fields()) {
    const ValueLayout& inner = layout_of(field->type());
    if (inner.pieces.empty()) return {};
    for (const Piece& piece : inner.pieces) pieces.push_back({field->offset() + piece.offset, piece.scalar});
  }
  std::ranges::sort(pieces, {}, &Piece::offset);
  return pieces;
}

// Whether each byte of a struct lies in exactly one piece.
bool tile(std::span<const Piece> pieces, uint32_t size) {
  uint32_t end = 0;
  for (const Piece& piece : pieces) {
    if (piece.offset != end) return false;
    end += size_of(piece.scalar);
  }
  return end == size;
}

bool fills_vector_register(Type* type) {
  const std::string_view name = type->name();
  return (name == "Vector128`1" || name == "Vector256`1" || name == "Vector`1") &&
         type->module() == type->world().core_library() && type->value_size() <= os::widest_vector_in_bytes();
}

// It is held as a double, whose bits no move changes.
bool is_short_vector(Type* type) {
  return os::has_short_vectors && type->name() == "Vector64`1" && type->module() == type->world().core_library();
}

// CoreLib moves memory through structs that have a size and no fields.
bool is_copying_block(Type* type) {
  return type->instance_fields().empty() && type->value_size() % 16 == 0 && os::widest_vector_in_bytes() != 0 &&
         type->module() == type->world().core_library() && type->name().starts_with("Block");
}

// Such a struct, a Guid for one, is copied and compared far more often than a field of it is written.
bool is_best_held_as_words(uint32_t size, std::span<const Piece> pieces) {
  return size == 16 && pieces.size() > 8 &&
         std::ranges::all_of(pieces, [](const Piece& piece) { return piece.scalar <= Scalar::I64; });
}

std::vector<Piece> cover_with_vectors(uint32_t size) {
  const Scalar scalar = size % 32 == 0 && os::widest_vector_in_bytes() >= 32 ? Scalar::V256 : Scalar::V128;
  std::vector<Piece> pieces;
  for (uint32_t offset = 0; offset < size; offset += size_of(scalar)) pieces.push_back({offset, scalar});
  return pieces;
}

const ValueLayout* make_struct_layout(Type* type) {
  const RecursionGuard guard;
  if (guard.is_too_deep()) fail_too_deep(type, "it contains itself");
  const uint32_t size = type->value_size();
  std::vector<Piece> traced;
  for (const uint32_t offset : type->gc_map().references) traced.push_back({offset, Scalar::Ref});
  for (const uint32_t offset : type->gc_map().byrefs) traced.push_back({offset, Scalar::Byref});
  std::ranges::sort(traced, {}, &Piece::offset);

  std::vector<Piece> pieces = pieces_of_fields(type);
  const bool by_fields = (!type->has_opaque_layout() && !type->instance_fields().empty()) || tile(pieces, size);
  if (!by_fields || is_best_held_as_words(size, pieces)) pieces = cover_bytes(size, traced);
  if (fills_vector_register(type)) pieces = {{0, size == 16 ? Scalar::V128 : Scalar::V256}};
  if (is_short_vector(type)) pieces = {{0, Scalar::F64}};
  if (is_copying_block(type)) pieces = cover_with_vectors(size);
  if (pieces.size() > max_listed_pieces) pieces.clear();
  const bool has_vector = std::ranges::any_of(pieces, [](const Piece& piece) { return is_vector(piece.scalar); });
  LoadContext& context = type->context();
  return context.make<ValueLayout>(size, type->alignment(), true, context.copy(pieces), context.copy(traced),
                                   has_vector, type);
}

}  // namespace

const ValueLayout& layout_of(Type* type) {
  return *lazily(type->known_value_layout, [&] {
    const std::optional<Scalar> scalar = scalar_of(type);
    return scalar ? &layout_of(*scalar) : make_struct_layout(type);
  });
}

uint32_t argument_count(Method* method) {
  const Signature& signature = method->signature();
  return signature.parameters.size() + (signature.has_this ? 1 : 0);
}

const ValueLayout& argument_layout(Method* method, uint32_t index) {
  const Signature& signature = method->signature();
  if (!signature.has_this) return layout_of(signature.parameters[index]);
  if (index > 0) return layout_of(signature.parameters[index - 1]);
  while (method->is_awaited_form()) method = method->stub_target();
  const bool is_unboxed = method->owner()->is_value_type() && method->kind() != MethodKind::Stub;
  return layout_of(is_unboxed ? Scalar::Byref : Scalar::Ref);
}

const ValueLayout* result_layout(Type* return_type) {
  return return_type->is_void() ? nullptr : &layout_of(return_type);
}

}  // namespace hunch::vm
