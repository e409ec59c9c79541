#include "jit/import/native_calls.h"

#include <cerrno>

#include "jit/codegen/native_convention.h"
#include "jit/regalloc/machine.h"
#include "vm/failure.h"
#include "vm/interop/callbacks.h"
#include "vm/interop/native_library.h"
#include "vm/threads/thread.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::jit {
namespace {

using Layouts = std::vector<const vm::ValueLayout*>;

Layouts argument_layouts(const vm::Signature& signature) {
  Layouts layouts;
  if (signature.has_this) layouts.push_back(&layout_of(Scalar::Byref));
  for (vm::Type* parameter : signature.parameters) layouts.push_back(&layout_of(parameter));
  return layouts;
}

void require_blittable(vm::Type* type) {
  vm::Type* passed = type->is_byref() ? type->element() : type;
  if (passed->is_void() || layout_of(passed).traced.empty()) return;
  vm::fail(vm::FailureKind::MarshalDirective,
           "Hunch cannot marshal '" + type->full_name() + "' to or from native code.");
}

void require_blittable(const vm::Signature& signature) {
  for (vm::Type* parameter : signature.parameters) require_blittable(parameter);
  require_blittable(signature.return_type);
}

// Frames round each slot up to whole words, so a struct may be read and written in those.
Instruction* add_word_slot(ValueBuilder& builder, const vm::ValueLayout& layout) {
  Instruction* slot = builder.graph.add_slot(layout);
  slot->slot->is_exposed = true;
  return slot;
}

Value receive_result(ValueBuilder& builder, const vm::ValueLayout& layout, const NativeCallPlan& plan,
                     std::span<Instruction* const> results) {
  // C leaves the upper bits of a small integer undefined.
  if (!layout.is_struct) return builder.narrow(layout.pieces[0].scalar, results[0]);
  Instruction* slot = add_word_slot(builder, layout);
  for (size_t i = 0; i < plan.result.size(); i++)
    builder.store(plan.result[i].scalar, slot, plan.result[i].offset, results[i]);
  return builder.load_value(layout, slot);
}

void clear_errno() { errno = 0; }
void save_errno() { vm::Thread::current().last_pinvoke_error = errno; }

}  // namespace

Value call_native(ValueBuilder& builder, const vm::Signature& signature, CallKind kind, Instruction* target,
                  std::span<const Value> arguments) {
  Graph& graph = builder.graph;
  if (kind == CallKind::Native) require_blittable(signature);
  const Layouts layouts = argument_layouts(signature);
  const vm::ValueLayout* result = vm::result_layout(signature.return_type);
  const NativeCallPlan plan = plan_native_call(layouts, result);

  Operands operands;
  ArenaVector<bool> on_stack;
  const auto pass = [&](Instruction* operand, bool is_on_stack) {
    operands.push_back(graph.arena, operand);
    on_stack.push_back(graph.arena, is_on_stack);
  };
  Instruction* buffer = plan.returns_through_pointer ? add_word_slot(builder, *result) : nullptr;
  if (buffer) pass(buffer, false);

  std::vector<Instruction*> pins;
  Instruction* words = nullptr;
  for (const NativeWord& word : plan.words) {
    const vm::ValueLayout& layout = *layouts[word.argument];
    if (layout.is_struct && word.piece.offset == 0) {
      words = add_word_slot(builder, layout);
      builder.store_value(layout, words, 0, arguments[word.argument]);
    }
    Instruction* operand = word.is_address    ? words
                           : layout.is_struct ? builder.load(word.piece.scalar, words, word.piece.offset)
                                              : builder.coerce(arguments[word.argument], layout).scalar();
    if (kind == CallKind::Native && is_traced(operand->type)) {
      pins.push_back(add_word_slot(builder, layout_of(Scalar::Byref)));
      pins.back()->slot->is_pinned = true;
      builder.store(Scalar::Byref, pins.back(), 0, operand);
    }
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
  if (buffer) return builder.load_value(*result, buffer);
  return result ? receive_result(builder, *result, plan, results) : Value();
}

Value call_pinvoke(ValueBuilder& builder, vm::Method* method, std::span<const Value> arguments) {
  constexpr uint16_t sets_last_error = 0x40;
  const bool saves_errno = (method->native_import().flags & sets_last_error) != 0;
  const bool is_leaf = method->has_attribute("System.Runtime.InteropServices", "SuppressGCTransitionAttribute");
  require_blittable(method->signature());
  Instruction* target = builder.graph.address_constant(vm::resolve_pinvoke(method));
  if (saves_errno) builder.call_leaf(reinterpret_cast<const void*>(clear_errno), ValueType::Void, {});
  const Value result =
      call_native(builder, method->signature(), is_leaf ? CallKind::Leaf : CallKind::Native, target, arguments);
  if (saves_errno) builder.call_leaf(reinterpret_cast<const void*>(save_errno), ValueType::Void, {});
  return result;
}

void call_from_native(ValueBuilder& builder, vm::Method* method, Instruction* frame) {
  require_blittable(method->signature());
  const Layouts layouts = argument_layouts(method->signature());
  const vm::ValueLayout* result = vm::result_layout(method->signature().return_type);
  const NativeCallPlan plan = plan_native_call(layouts, result);

  struct Cursor {
    int64_t generals = offsetof(vm::CallbackFrame, generals);
    int64_t floats = offsetof(vm::CallbackFrame, floats);
    int64_t stack = 0;

    int64_t next_register(Scalar scalar) { return ((is_float(scalar) ? floats : generals) += 8) - 8; }
    int64_t next_on_stack() { return (stack += 8) - 8; }
  };
  Cursor in;
  Instruction* buffer = nullptr;
  if (plan.returns_through_pointer) {
    buffer = builder.load(Scalar::I64, frame, offsetof(vm::CallbackFrame, result_pointer));
    if (machine().result_pointer == no_register) in.next_register(Scalar::I64);
  }
  Instruction* stack = builder.load(Scalar::I64, frame, offsetof(vm::CallbackFrame, stack_arguments));
  std::vector<Instruction*> slots;
  for (const NativeWord& word : plan.words) {
    const Scalar scalar = word.piece.scalar;
    Instruction* passed = word.is_on_stack ? builder.load(scalar, stack, in.next_on_stack())
                                           : builder.load(scalar, frame, in.next_register(scalar));
    if (word.piece.offset == 0)
      slots.push_back(word.is_address ? passed : add_word_slot(builder, *layouts[word.argument]));
    if (!word.is_address) builder.store(scalar, slots.back(), word.piece.offset, passed);
  }
  std::vector<Value> arguments(slots.size());
  for (size_t i = 0; i < slots.size(); i++) arguments[i] = builder.load_value(*layouts[i], slots[i]);

  const Value value = builder.call_method(method, arguments);
  if (!result) return;
  Instruction* home = buffer ? buffer : add_word_slot(builder, *result);
  builder.store_value(*result, home, 0, value);
  Cursor out;
  for (const vm::Piece& piece : plan.result) {
    builder.store(size_of(piece.scalar) < 4 ? Scalar::I32 : piece.scalar, frame, out.next_register(piece.scalar),
                  builder.load(piece.scalar, home, piece.offset));
  }
}

}  // namespace hunch::jit
