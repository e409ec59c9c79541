#include "jit/values/native_calls.h"

#include "jit/regalloc/machine.h"
#include "jit/values/native_shape.h"
#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

Instruction* receive_result(ValueBuilder& builder, const vm::ValueLayout& shape, const NativeCallPlan& plan,
                            std::span<Instruction* const> results) {
  // C leaves the upper bits of a small integer undefined.
  if (!shape.is_struct) return builder.narrow(shape.pieces[0].scalar, results[0]);
  Instruction* slot = add_word_slot(builder, shape);
  for (size_t i = 0; i < plan.result.size(); i++)
    builder.store(plan.result[i].scalar, slot, plan.result[i].offset, results[i]);
  return slot;
}

// A struct of one small integer, such as Half, is extended as that integer is, since C may declare it as one.
Scalar scalar_to_pass(const vm::ValueLayout& shape, const NativeWord& word) {
  const bool is_small_integer =
      shape.size < 4 && shape.pieces.size() == 1 && size_of(shape.pieces[0].scalar) == shape.size;
  return is_small_integer ? shape.pieces[0].scalar : word.piece.scalar;
}

// Walks the registers of a CallbackFrame, and the stack.
struct FrameCursor {
  int64_t generals = offsetof(vm::CallbackFrame, generals);
  int64_t floats = offsetof(vm::CallbackFrame, floats);
  int64_t stack = 0;

  int64_t next_register(Scalar scalar) { return ((is_float(scalar) ? floats : generals) += 8) - 8; }
  int64_t next_on_stack() { return (stack += 8) - 8; }
};

}  // namespace

Instruction* add_word_slot(ValueBuilder& builder, const vm::ValueLayout& shape) {
  Instruction* slot = builder.graph.add_slot(shape);
  slot->slot->is_exposed = true;
  return slot;
}

NativeValue to_native_value(ValueBuilder& builder, vm::Type* type, const Value& value) {
  const vm::ValueLayout& layout = layout_of(type);
  if (!layout.is_struct) return {&layout, builder.coerce(value, layout).scalar()};
  Instruction* slot = add_word_slot(builder, layout);
  builder.store_value(layout, slot, 0, value);
  return {&shape_of(type, builder.graph.arena), slot};
}

Value from_native_value(ValueBuilder& builder, vm::Type* type, Instruction* value) {
  const vm::ValueLayout& layout = layout_of(type);
  return layout.is_struct ? builder.load_value(layout, value) : value;
}

Instruction* call_c_function(ValueBuilder& builder, CallKind kind, Instruction* target,
                             std::span<const NativeValue> arguments, const vm::ValueLayout* result) {
  Graph& graph = builder.graph;
  std::vector<const vm::ValueLayout*> shapes;
  for (const NativeValue& argument : arguments) shapes.push_back(argument.shape);
  const NativeCallPlan plan = plan_native_call(shapes, result);

  Operands operands;
  ArenaVector<bool> on_stack;
  const auto pass = [&](Instruction* operand, bool is_on_stack) {
    operands.push_back(graph.arena, operand);
    on_stack.push_back(graph.arena, is_on_stack);
  };
  Instruction* buffer = plan.returns_through_pointer ? add_word_slot(builder, *result) : nullptr;
  if (buffer) pass(buffer, false);

  std::vector<Instruction*> pins;
  for (const NativeWord& word : plan.words) {
    const auto [shape, value] = arguments[word.argument];
    Instruction* operand = shape->is_struct && !word.is_address
                               ? builder.load(scalar_to_pass(*shape, word), value, word.piece.offset)
                               : value;
    if (kind == CallKind::Native && is_traced(operand->type)) {
      pins.push_back(add_word_slot(builder, layout_of(Scalar::Byref)));
      pins.back()->slot->is_pinned = true;
      builder.store(Scalar::Byref, pins.back(), 0, operand);
    }
    for (uint32_t i = 0; i < word.gap_words; i++) pass(graph.i64(0), true);
    pass(operand, word.is_on_stack);
  }
  pass(target, false);

  const std::span<ValueType> types = graph.arena.array<ValueType>(plan.result.size());
  for (size_t i = 0; i < types.size(); i++) types[i] = value_type_of(plan.result[i].scalar);
  const std::span<Instruction*> results = builder.call({.kind = kind,
                                                        .results = types,
                                                        .on_stack = {on_stack.begin(), on_stack.size()},
                                                        .guess = -1,
                                                        .passes_result_pointer = buffer != nullptr},
                                                       {operands.begin(), operands.size()});
  for (Instruction* pin : pins) builder.store(Scalar::Byref, pin, 0, graph.i64(0));
  return buffer || !result ? buffer : receive_result(builder, *result, plan, results);
}

Value call_native(ValueBuilder& builder, const vm::Signature& signature, CallKind kind, Instruction* target,
                  std::span<const Value> arguments) {
  std::vector<NativeValue> passed;
  if (signature.has_this) {
    const vm::ValueLayout& byref = layout_of(Scalar::Byref);
    passed.push_back({&byref, builder.coerce(arguments[0], byref).scalar()});
  }
  for (vm::Type* type : signature.parameters)
    passed.push_back(to_native_value(builder, type, arguments[passed.size()]));
  vm::Type* type = signature.return_type;
  Instruction* result =
      call_c_function(builder, kind, target, passed, type->is_void() ? nullptr : &shape_of(type, builder.graph.arena));
  return result ? from_native_value(builder, type, result) : Value();
}

IncomingCall::IncomingCall(ValueBuilder& builder, Instruction* frame, std::span<const vm::ValueLayout* const> arguments,
                           const vm::ValueLayout* result)
    : builder_(builder), frame_(frame), plan_(plan_native_call(arguments, result)) {
  FrameCursor in;
  if (plan_.returns_through_pointer) {
    result_ = builder.load(Scalar::I64, frame, offsetof(vm::CallbackFrame, result_pointer));
    if (machine().result_pointer == no_register) in.next_register(Scalar::I64);
  } else if (result) {
    result_ = add_word_slot(builder, *result);
  }
  Instruction* stack = builder.load(Scalar::I64, frame, offsetof(vm::CallbackFrame, stack_arguments));
  for (const NativeWord& word : plan_.words) {
    const Scalar scalar = word.piece.scalar;
    for (uint32_t i = 0; i < word.gap_words; i++) in.next_on_stack();
    Instruction* passed = word.is_on_stack ? builder.load(scalar, stack, in.next_on_stack())
                                           : builder.load(scalar, frame, in.next_register(scalar));
    if (word.piece.offset == 0)
      arguments_.push_back(word.is_address ? passed : add_word_slot(builder, *arguments[word.argument]));
    if (!word.is_address) builder.store(scalar, arguments_.back(), word.piece.offset, passed);
  }
}

void IncomingCall::finish() {
  FrameCursor out;
  for (const vm::Piece& piece : plan_.result) {
    // The thunk loads whole words, and would have to wait for a narrower store to reach the cache.
    const bool is_narrow = size_of(piece.scalar) < 8;
    Instruction* value = builder_.load(piece.scalar == Scalar::F32 ? Scalar::I32 : piece.scalar, result_, piece.offset);
    builder_.store(is_narrow ? Scalar::I64 : piece.scalar, frame_, out.next_register(piece.scalar),
                   is_narrow ? builder_.widen(value, Flag::Unsigned) : value);
  }
  // System V wants the buffer's address back.
  if (plan_.returns_through_pointer) builder_.store(Scalar::I64, frame_, out.next_register(Scalar::I64), result_);
}

}  // namespace hunch::jit
