#include "jit/intrinsics/families.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

Value offset_pointer(const IntrinsicCall& call, uint32_t unit, bool is_backwards) {
  Instruction* count = call.builder.widen(call[1]);
  if (is_backwards) count = call.builder.emit(Opcode::Neg, ValueType::I64, {count});
  return call.builder.element_address(call[0], count, unit, 0);
}

Expansion expand_unsafe_pointer(const IntrinsicCall& call) {
  ValueBuilder& builder = call.builder;
  const std::string_view name = call.name;
  if (name == "As" || name == "AsRef") return call[0];
  if (name == "AsPointer") return builder.coerce(call[0], ValueType::I64);
  if (name == "Add" || name == "Subtract")
    return offset_pointer(call, call.type_argument()->value_size(), name != "Add");
  if (name == "AddByteOffset" || name == "SubtractByteOffset") return offset_pointer(call, 1, name != "AddByteOffset");
  if (name == "ByteOffset") return builder.emit(Opcode::Sub, ValueType::I64, {call[1], call[0]});
  if (name == "AreSame") return builder.compare(Condition::Equal, call[0], call[1]);
  if (name == "IsAddressGreaterThan") return builder.compare(Condition::Above, call[0], call[1]);
  if (name == "IsAddressLessThan") return builder.compare(Condition::Below, call[0], call[1]);
  if (name == "IsNullRef") return builder.compare(Condition::Equal, call[0], call.graph.i64(0));
  if (name == "NullRef") return call.graph.i64(0);
  return std::nullopt;
}

Expansion expand_bit_cast(const IntrinsicCall& call) {
  if (!call.type_argument(0)->is_value_type() || !call.type_argument(1)->is_value_type()) return std::nullopt;
  const vm::ValueLayout& from = layout_of(call.type_argument(0));
  const vm::ValueLayout& to = layout_of(call.type_argument(1));
  if (from.size != to.size) return std::nullopt;
  if (to.has_vector && !from.has_vector) {
    Instruction* slot = call.graph.add_slot(to);
    call.builder.store_value(from, slot, 0, call.arguments[0]);
    return call.builder.load_value(to, slot);
  }
  if (from.is_struct || to.is_struct) return call.builder.load_value(to, call.builder.spill(call.arguments[0], from));
  const Scalar scalar = to.pieces[0].scalar;
  if (is_float(scalar) == is_float(call[0]->type)) return call.builder.narrow(scalar, call[0]);
  return call.builder.emit(Opcode::Bitcast, value_type_of(scalar), {call[0]});
}

}  // namespace

Expansion expand_unsafe(const IntrinsicCall& call) {
  if (const Expansion pointer = expand_unsafe_pointer(call)) return pointer;
  ValueBuilder& builder = call.builder;
  const std::string_view name = call.name;
  const auto layout = [&]() -> const vm::ValueLayout& { return layout_of(call.type_argument()); };
  if (name == "SizeOf") return call.graph.i32(call.type_argument()->value_size());
  if (name == "BitCast") return expand_bit_cast(call);
  if (name == "Read" || name == "ReadUnaligned") return builder.load_value(layout(), call.checked_pointer(0));
  if (name == "Unbox") {
    builder.emit_with_payload(Opcode::CheckUnbox, ValueType::Void, {call.checked_pointer(0)}, call.type_argument());
    return builder.address(call[0], vm::offsets::object_data);
  }

  if (name == "Write" || name == "WriteUnaligned") {
    builder.store_value(layout(), call.checked_pointer(0), 0, call.arguments[1]);
  } else if (name == "Copy") {
    const Value value = builder.load_value(layout(), call.checked_pointer(1));
    builder.store_value(layout(), call.checked_pointer(0), 0, value);
  } else if (name.starts_with("CopyBlock")) {
    copy_bytes(builder, call[0], call[1], builder.widen(call[2], Flag::Unsigned));
  } else if (name.starts_with("InitBlock")) {
    fill_bytes(builder, call[0], call[1], builder.widen(call[2], Flag::Unsigned));
  } else if (name != "SkipInit") {
    return std::nullopt;
  }
  return Value();
}

Expansion expand_interlocked(const IntrinsicCall& call) {
  ValueBuilder& builder = call.builder;
  if (call.name == "MemoryBarrier") {
    builder.emit_with_immediate(Opcode::Fence, ValueType::Void, {}, static_cast<int64_t>(FenceKind::Full));
    return Value();
  }
  const bool compares = call.name == "CompareExchange" || call.name == "CompareExchangeObject";
  const bool exchanges = call.name == "Exchange" || call.name == "ExchangeObject";
  if (!compares && !exchanges && call.name != "ExchangeAdd") return std::nullopt;
  const vm::ValueLayout& layout = layout_of(call.parameter(1));
  if (layout.is_struct || is_float(layout.pieces[0].scalar)) return std::nullopt;

  const Scalar scalar = layout.pieces[0].scalar;
  const ValueType type = value_type_of(scalar);
  Instruction* address = call.checked_pointer(0);
  Instruction* atomic =
      compares ? call.graph.make(Opcode::CompareExchange, type, {address, call[1], call[2]})
               : call.graph.make(exchanges ? Opcode::Exchange : Opcode::AtomicAdd, type, {address, call[1]});
  atomic->scalar = scalar;
  if (scalar == Scalar::Ref) atomic->set(Flag::Barrier);
  return builder.add(atomic);
}

Expansion expand_volatile(const IntrinsicCall& call) {
  ValueBuilder& builder = call.builder;
  if (call.name == "Read") {
    return builder.load_value(layout_of(call.parameter(0)->element()), call.checked_pointer(0), 0, Flag::Volatile);
  }
  if (call.name == "Write") {
    builder.store_value(layout_of(call.parameter(1)), call.checked_pointer(0), 0, call.arguments[1], Flag::Volatile);
  } else if (call.name == "ReadBarrier" || call.name == "WriteBarrier") {
    const FenceKind kind = call.name == "ReadBarrier" ? FenceKind::Acquire : FenceKind::Release;
    builder.emit_with_immediate(Opcode::Fence, ValueType::Void, {}, static_cast<int64_t>(kind));
  } else {
    return std::nullopt;
  }
  return Value();
}

Expansion expand_memory_marshal(const IntrinsicCall& call) {
  if (call.name != "GetArrayDataReference" || !call.method->is_generic()) return std::nullopt;
  return call.builder.address(call.checked_pointer(0), vm::offsets::vector_data);
}

// A span is a byref and a length. As bounds checks, its index tests are open to the optimiser.
Expansion expand_span(const IntrinsicCall& call) {
  constexpr int64_t length_offset = 8;
  ValueBuilder& builder = call.builder;
  if (call.name != "get_Item" && call.name != "get_Length") return std::nullopt;
  Instruction* span = call.checked_pointer(0);
  Instruction* length = builder.load(Scalar::I32, span, length_offset);
  if (call.name == "get_Length") return length;
  builder.emit(Opcode::BoundsCheck, ValueType::Void, {call[1], length});
  return builder.element_address(builder.load(Scalar::Byref, span), builder.widen(call[1], Flag::Unsigned),
                                 call.method->owner()->instantiation()[0]->value_size(), 0, Flag::InBounds);
}

Expansion expand_string(const IntrinsicCall& call) {
  ValueBuilder& builder = call.builder;
  if (call.name == "get_Length") return builder.length_of(call[0]);
  if (call.name == "get_Chars") {
    builder.emit(Opcode::BoundsCheck, ValueType::Void, {call[1], builder.length_of(call[0])});
    return builder.load(Scalar::U16, builder.element_address(call[0], builder.widen(call[1], Flag::Unsigned), 2,
                                                             vm::offsets::string_chars, Flag::InBounds));
  }
  if (call.name != "FastAllocateString") return std::nullopt;
  return builder.emit_with_payload(Opcode::NewVector, ValueType::Ref, {builder.widen(call[call.arguments.size() - 1])},
                                   call.method->owner(), Flag::NotNull);
}

}  // namespace hunch::jit
