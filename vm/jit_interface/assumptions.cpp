#include "vm/jit_interface/assumptions.h"

#include <algorithm>
#include <cstring>

#include "vm/code/code_services.h"
#include "vm/dispatch/delegates.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

using enum Assumption::Kind;

template <typename T>
T read(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

int64_t read_scalar(Scalar scalar, const void* address) {
  using enum Scalar;
  switch (scalar) {
    case I8: return read<int8_t>(address);
    case U8: return read<uint8_t>(address);
    case I16: return read<int16_t>(address);
    case U16: return read<uint16_t>(address);
    case I32:
    case F32: return read<int32_t>(address);
    default: return read<int64_t>(address);
  }
}

template <typename Ask>
auto ask_about_referent(Assumptions& assumptions, Field* field, const Ask& ask)
    -> std::optional<decltype(ask(nullptr))> {
  assumptions.add({StaticKeepsValue, field});
  const void* address = field->static_address();
  const ManagedScope keeps_object_still;
  Object* object = *static_cast<Object* const*>(address);
  return object != nullptr ? std::optional(ask(object)) : std::nullopt;
}

}  // namespace

void Assumptions::hold(LoadContext& context) {
  holds_.emplace_back(&context, [](LoadContext* held) { --held->holds; });
  ++context.holds;
}

std::vector<Assumption> Assumptions::settle(const Method* compiled) {
  std::ranges::sort(list_);
  list_.erase(std::ranges::unique(list_).begin(), list_.end());
  for (const auto [kind, subject] : list_) {
    void* record = const_cast<void*>(subject);
    if (kind == ContextStaysLoaded) compiled->context().keep_alive(*static_cast<LoadContext*>(record));
    if (kind == TokenIsUnresolved) compiled->world().code->provider.note_unresolved(static_cast<Method*>(record));
  }
  holds_.clear();
  return std::move(list_);
}

bool is_initialized(Assumptions& assumptions, Type* type) {
  if (assumptions.forgoes_statics() || type->initialization_state.load(std::memory_order_acquire) != 1) return false;
  assumptions.add({ClassIsInitialized, type});
  return true;
}

bool needs_initialization(Assumptions& assumptions, Type* type) {
  return !is_initialized(assumptions, type) && type->class_constructor() != nullptr;
}

std::optional<StaticValue> read_readonly_static(Assumptions& assumptions, Field* field, Piece piece) {
  if (!field->is_init_only() || field->is_thread_static() || !is_initialized(assumptions, field->owner())) return {};
  if (piece.scalar == Scalar::Ref) {
    const auto class_of = [](Object* object) { return object->type; };
    return StaticValue{0, ask_about_referent(assumptions, field, class_of).value_or(nullptr)};
  }
  assumptions.add({StaticKeepsValue, field});
  return StaticValue{read_scalar(piece.scalar, static_cast<const char*>(field->static_address()) + piece.offset)};
}

std::optional<int32_t> length_in_static(Assumptions& assumptions, Field* field) {
  return ask_about_referent(assumptions, field,
                            [](Object* object) { return object->at<int32_t>(Array::length_offset); });
}

std::optional<Method*> delegate_method_in_static(Assumptions& assumptions, Field* field) {
  return ask_about_referent(assumptions, field,
                            [](Object* object) { return static_cast<Delegate*>(object)->method_pointer; });
}

bool can_keep_loaded(const Method* compiled, const LoadContext& context) {
  return compiled->context().can_afford_to_keep(context);
}

void assume_loaded(Assumptions& assumptions, const Method* compiled, LoadContext& context) {
  if (compiled->context().keeps(context)) return;
  assumptions.hold(context);
  assumptions.add({ContextStaysLoaded, &context});
}

void assume_guessed(Assumptions& assumptions, const Method* compiled, const Type* type) {
  assume_loaded(assumptions, compiled, type->context());
  assumptions.add({ClassIsGuessed, type});
}

void assume_guessed(Assumptions& assumptions, const Method* compiled, const Method* target) {
  assume_loaded(assumptions, compiled, target->context());
  assumptions.add({MethodIsGuessed, target});
}

void assume_inlined(Assumptions& assumptions, const Method* method) { assumptions.add({MethodIsInlined, method}); }

std::optional<SoleTarget> find_sole_target(const Method* compiled, Method* declaration) {
  HierarchyFact* fact = compiled->world().code->hierarchy.find_fact(declaration->uninstantiated());
  return fact ? std::optional(SoleTarget{fact, fact->witness, fact->declaration == nullptr}) : std::nullopt;
}

bool still_holds(const HierarchyFact* fact) { return fact->holds; }

}  // namespace hunch::vm
