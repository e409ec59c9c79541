#include "jit/values/value_builder.h"

#include "jit/ir/class_facts.h"
#include "jit/values/il.h"
#include "jit/values/nullable_boxes.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

// A field of a struct that is on the stack as pieces.
std::optional<Value> pick_pieces(const Value& whole, uint32_t offset, const vm::ValueLayout& field) {
  if (whole.is_in_memory() || !field.travels_in_registers()) return std::nullopt;
  Value value;
  if (field.is_struct) value.layout = &field;
  const std::span<const vm::Piece> pieces = whole.layout->pieces;
  for (size_t i = 0; i < field.pieces.size(); i++) {
    const auto found = std::ranges::find(pieces, offset + field.pieces[i].offset, &vm::Piece::offset);
    if (found == pieces.end() || found->scalar != field.pieces[i].scalar) return std::nullopt;
    value.parts[i] = whole.parts[found - pieces.begin()];
  }
  return value;
}

}  // namespace

Instruction* Value::scalar() const {
  if (!layout) return parts[0];
  // CoreLib passes one-field handles where their fields are expected.
  if (layout->pieces.size() != 1 || layout->has_vector)
    fail_invalid_il("a struct stands where a number or a reference is needed");
  return parts[0];
}

Instruction* ValueBuilder::coerce(Instruction* value, ValueType type) {
  using enum ValueType;
  const ValueType from = value->type;
  if (from == type) return value;
  if (is_float(from) != is_float(type)) fail_invalid_il("a float and an integer are mixed");
  if (is_float(from)) return emit(Opcode::ResizeFloat, type, {value});
  if (from == I32) return coerce(widen(value), type);
  if (type == I32) return emit(Opcode::Truncate, I32, {coerce(value, I64)});
  if (type == Byref) return value;
  return value->is_integer(0) ? graph.zero(type) : emit(Opcode::Retype, type, {value});
}

Value ValueBuilder::coerce(const Value& value, const vm::ValueLayout& layout) {
  if (!layout.is_struct) {
    const Scalar scalar = layout.pieces[0].scalar;
    return narrow(scalar, coerce(value.scalar(), value_type_of(scalar)));
  }
  if (value.layout == &layout) return value;
  if (!value.layout) {
    if (layout.pieces.size() != 1 || layout.has_vector)
      fail_invalid_il("a number or a reference stands where a struct is needed");
    Value wrapped = coerce(value, layout_of(layout.pieces[0].scalar));
    wrapped.layout = &layout;
    return wrapped;
  }
  if (value.layout->size != layout.size) fail_invalid_il("a struct has the wrong type");
  return load_value(layout, spill(value, *value.layout));
}

// The optimiser does best with a slot for each value.
Instruction* ValueBuilder::add_temporary(const vm::ValueLayout& layout) {
  return optimizes ? graph.add_slot(layout) : temporaries.take(graph, layout);
}

Value ValueBuilder::load_value(const vm::ValueLayout& layout, Instruction* base, int64_t offset, Flag flags) {
  Value value;
  if (layout.is_struct) value.layout = &layout;
  if (value.is_in_memory()) {
    value.parts[0] = add_temporary(layout);
    copy(layout, value.parts[0], address(base, offset));
    return value;
  }
  for (size_t i = 0; i < layout.pieces.size(); i++) {
    value.parts[i] = load(layout.pieces[i].scalar, base, offset + layout.pieces[i].offset, flags);
  }
  return value;
}

void ValueBuilder::store_value(const vm::ValueLayout& layout, Instruction* base, int64_t offset, const Value& value,
                               Flag flags) {
  if (!layout.is_struct) {
    const Scalar scalar = layout.pieces[0].scalar;
    return store(scalar, base, offset, coerce(value.scalar(), value_type_of(scalar)), flags);
  }
  const Value stored = coerce(value, layout);
  if (stored.is_in_memory()) return copy(layout, address(base, offset), stored.parts[0]);
  for (size_t i = 0; i < layout.pieces.size(); i++) {
    store(layout.pieces[i].scalar, base, offset + layout.pieces[i].offset, stored.parts[i], flags);
  }
}

Value ValueBuilder::field_of(const Value& whole, uint32_t offset, const vm::ValueLayout& layout) {
  const std::optional<Value> picked = pick_pieces(whole, offset, layout);
  return picked ? *picked : load_value(layout, spill(whole, *whole.layout), offset);
}

Instruction* ValueBuilder::spill(const Value& value, const vm::ValueLayout& layout) {
  if (value.is_in_memory()) return value.parts[0];
  Instruction* slot = graph.add_slot(layout);
  clear_padding(layout, slot);
  store_value(layout, slot, 0, value);
  return slot;
}

void ValueBuilder::clear_padding(const vm::ValueLayout& layout, Instruction* slot) {
  if (!layout.travels_in_registers()) return;
  uint32_t covered = 0;
  for (const vm::Piece& piece : layout.pieces) covered += size_of(piece.scalar);
  if (covered < layout.size) clear(layout, slot);
}

Instruction* ValueBuilder::add_cleared_slot(const vm::ValueLayout& layout) {
  Instruction* slot = graph.add_slot(layout);
  clear(layout, slot);
  return slot;
}

Instruction* ValueBuilder::add_buffer(uint32_t size_in_bytes) {
  Instruction* buffer = graph.add_slot(*graph.arena.make<vm::ValueLayout>(size_in_bytes, 8U, true));
  buffer->slot->is_exposed = true;
  return buffer;
}

Value ValueBuilder::take_passed(const vm::ValueLayout& layout, std::span<Instruction* const>& scalars) {
  Value value = scalars[0];
  if (layout.is_struct) value.layout = &layout;
  std::copy_n(scalars.begin(), value.part_count(), value.parts.begin());
  scalars = scalars.subspan(value.part_count());
  return value;
}

Instruction* ValueBuilder::new_object(vm::Type* type) {
  type->ensure_loaded();
  // Finalization is a side effect of allocating, so such an object must not be optimised away.
  if (type->has_finalizer()) {
    Instruction* object = call_runtime(vm::Helper::NewObject, ValueType::Ref, {graph.type_constant(type)});
    object->set(Flag::NotNull);
    return object;
  }
  return emit_with_payload(Opcode::NewObject, ValueType::Ref, {}, type, Flag::NotNull);
}

Instruction* ValueBuilder::box(vm::Type* type, const Value& value) {
  if (!type->is_value_type()) return coerce(value.scalar(), ValueType::Ref);
  if (type->is_byref_like()) fail_invalid_il("a byref-like value cannot be boxed");
  const vm::ValueLayout& layout = layout_of(type);
  if (type->is_nullable()) return box_nullable(*this, type, value);
  Instruction* object = new_object(type);
  store_value(layout, object, vm::offsets::object_data, value);
  return object;
}

Instruction* ValueBuilder::type_object(vm::Type* type) {
  return graph.constant(ValueType::Ref, vm::type_object_address(type), Symbol::TypeObject, type);
}

Instruction* ValueBuilder::string_literal(vm::LoadContext& user, std::u16string_view text) {
  const vm::LiteralPlace literal = vm::place_literal(user, text);
  if (literal.frozen) {
    return graph.constant(ValueType::Ref, reinterpret_cast<int64_t>(literal.frozen), Symbol::String, literal.frozen);
  }
  return load(Scalar::Ref, graph.address_constant(literal.cell), 0, Flag::Immutable | Flag::NotNull);
}

Instruction* ValueBuilder::length_of(Instruction* array) {
  null_check(array);
  return emit(Opcode::Length, ValueType::I32, {array});
}

void ValueBuilder::initialize_class(vm::Type* type) {
  if (!vm::needs_initialization(graph.assumptions, type)) return;
  emit_with_payload(Opcode::InitializeClass, ValueType::Void, {}, type);
}

void ValueBuilder::check_element_type(Instruction* array, vm::Type* type) {
  if (!type->is_reference_type() || has_no_subtypes(type)) return;
  Instruction* element = load(Scalar::I64, type_of(array), offsetof(vm::Type, element_handle), Flag::Immutable);
  throw_if(Condition::NotEqual, element, graph.type_constant(type), vm::FailureKind::ArrayTypeMismatch);
}

void ValueBuilder::throw_with(vm::Helper helper, std::initializer_list<Instruction*> arguments) {
  call_runtime(helper, ValueType::Void, arguments)->set(Flag::NeverReturns);
  unreachable();
}

void ValueBuilder::throw_failure(vm::Method* thrower, const vm::Failure& failure) {
  throw_with(vm::Helper::ThrowFailure,
             {graph.address_constant(vm::store_failure(graph.assumptions, thrower, failure))});
}

}  // namespace hunch::jit
