#include "jit/import/importer.h"
#include "jit/intrinsics/intrinsics.h"
#include "jit/ir/class_facts.h"
#include "jit/values/nullable_boxes.h"
#include "vm/jit_interface/premises.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

// What a box of `type` really holds.
vm::Type* boxed_form(vm::Type* type) { return type->is_nullable() ? type->instantiation()[0] : type; }

Value make_struct(vm::Type* type, std::initializer_list<Instruction*> parts) {
  Value value;
  value.layout = &layout_of(type);
  std::ranges::copy(parts, value.parts.begin());
  return value;
}

}  // namespace

void Importer::import_box() {
  vm::Type* type = accessed_type(il_);
  const Value value = pop();
  if (!type->is_value_type() || !fold_box_use(type, value)) push(builder_.box(type, value));
}

// Generic code boxes only to ask about a type. Those boxes must never be made: a byref-like value cannot have one.
bool Importer::fold_box_use(vm::Type* type, const Value& value) {
  const auto has_value = [&] {
    return type->is_nullable() ? builder_.load(Scalar::U8, builder_.spill(value, layout_of(type))) : graph_.i32(1);
  };
  while (const std::optional<IlInstruction> next = peek()) {
    switch (next->opcode) {
      case Il::Brtrue:
      case Il::Brfalse: push(has_value()); return true;
      case Il::UnboxAny:
        if (accessed_type(*next) != type) return false;
        skip(*next);
        push(builder_.coerce(value, layout_of(type)));
        return true;
      case Il::Ldnull: {
        if (next->end >= body_.il.size() || summary_.offsets[next->end].starts_block) return false;
        const Il test = read_il(body_.il, next->end).opcode;
        if (test != Il::Ceq && test != Il::CgtUn) return false;
        skip(*next);
        push(has_value());
        push(graph_.i32(0));
        return true;
      }
      case Il::Isinst: {
        vm::Type* target = boxed_form(accessed_type(*next));
        vm::note_question(vm::Question::IsAssignable, boxed_form(type), target);
        const bool matches = vm::is_assignable(boxed_form(type), target);
        skip(*next);
        if (matches) break;
        push(graph_.zero(ValueType::Ref));
        return true;
      }
      default: return false;
    }
  }
  return false;
}

Instruction* Importer::cast(Opcode opcode, Instruction* object, vm::Type* type) {
  if (!has_no_subtypes(type)) builder_.observe(object);
  if (opcode == Opcode::TryCast) return builder_.emit_with_payload(opcode, ValueType::Ref, {object}, type);
  builder_.emit_with_payload(opcode, ValueType::Void, {object}, type);
  return object;
}

void Importer::import_unbox() {
  vm::Type* type = accessed_type(il_);
  Instruction* object = pop_as(ValueType::Ref);
  type->ensure_loaded();
  if (!type->is_value_type()) {
    if (il_.opcode == Il::Unbox) fail_invalid_il("unbox names a reference type");
    return push(cast(Opcode::CheckCast, object, type));
  }
  Instruction* address = nullptr;
  if (type->is_nullable()) {
    address = unbox_nullable(builder_, type, object);
  } else {
    builder_.null_check(object);
    builder_.emit_with_payload(Opcode::CheckUnbox, ValueType::Void, {object}, type);
    address = builder_.address(object, vm::offsets::object_data);
  }
  push(il_.opcode == Il::Unbox ? address : builder_.load_value(layout_of(type), address));
}

void Importer::import_token() {
  vm::World& world = method_->world();
  const vm::TokenResolver::Member member = resolver_.resolve_member(il_.token());
  if (vm::Type* const* type = std::get_if<vm::Type*>(&member)) {
    return push(make_struct(vm::core_type(world, vm::CoreType::RuntimeTypeHandle),
                            {builder_.type_object(checks_.named(*type))}));
  }
  if (vm::Method* const* method = std::get_if<vm::Method*>(&member)) {
    Instruction* stub = builder_.call_runtime(vm::Helper::MethodHandle, ValueType::Ref,
                                              {graph_.method_constant(checks_.named(*method))});
    return push(make_struct(vm::core_type(world, vm::CoreType::RuntimeMethodHandle), {stub}));
  }
  vm::Field* field = checks_.named(std::get<vm::Field*>(member));
  if (fold_field_token(field)) return;
  Instruction* stub =
      builder_.call_runtime(vm::Helper::FieldHandle, ValueType::Ref, {graph_.link_constant(Symbol::Field, field)});
  push(make_struct(vm::core_type(world, vm::CoreType::RuntimeFieldHandle), {stub}));
}

// `ldtoken data; call CreateSpan` and `ldtoken data; call InitializeArray` read the data where it lies.
bool Importer::fold_field_token(vm::Field* field) {
  const std::optional<IlInstruction> next = peek();
  if (!field->has_rva() || !next || next->opcode != Il::Call) return false;
  vm::Method* user = resolver_.resolve_method(next->token());
  if (!user->owner()->is(vm::CoreType::RuntimeHelpers)) return false;
  Instruction* data = graph_.link_constant(Symbol::Static, field);
  const uint32_t size = field->type()->value_size();

  if (user->name() == "CreateSpan" && user->instantiation()[0]->underlying_type()->is_primitive()) {
    push(make_struct(user->signature().return_type, {data, graph_.i32(size / user->instantiation()[0]->value_size())}));
  } else if (user->name() == "InitializeArray" && !stack_.empty() && stack_.back().parts[0]->is(Opcode::NewVector)) {
    Instruction* array = stack_.back().parts[0];
    vm::Type* element = array->class_type->element();
    const Instruction* length = array->operand(0);
    if (!element->underlying_type()->is_primitive() || !length->is_integer() ||
        static_cast<uint64_t>(length->immediate) > size / element->value_size()) {
      return false;
    }
    pop();
    copy_bytes(builder_, builder_.address(array, vm::offsets::vector_data), data,
               graph_.i64(length->immediate * element->value_size()));
  } else {
    return false;
  }
  skip(*next);
  return true;
}

// A TypedReference is a byref and a type handle.
void Importer::import_typed_reference() {
  vm::World& world = method_->world();
  vm::Type* typed_reference = vm::core_type(world, vm::CoreType::TypedReference);
  const auto handle = [&](vm::Type* type) { return graph_.link_constant(Symbol::TypeHandle, type); };
  if (il_.opcode == Il::Mkrefany)
    return push(make_struct(typed_reference, {pop_as(ValueType::Byref), handle(accessed_type(il_))}));
  const Value reference = builder_.coerce(pop(), layout_of(typed_reference));
  if (il_.opcode == Il::Refanytype) {
    const Value argument = reference.parts[1];
    vm::Type* handle_type = vm::core_type(world, vm::CoreType::RuntimeTypeHandle);
    const Value type =
        builder_.call_method(handle_type->find_method("GetRuntimeTypeFromHandleMaybeNull"), {&argument, 1});
    return push(make_struct(handle_type, {type.scalar()}));
  }
  builder_.throw_if(Condition::NotEqual, reference.parts[1], handle(operand_type()), vm::FailureKind::InvalidCast);
  push(reference.parts[0]);
}

bool Importer::import_object_operation() {
  switch (il_.opcode) {
    case Il::Box: import_box(); break;
    case Il::Unbox:
    case Il::UnboxAny: import_unbox(); break;
    case Il::Ldtoken: import_token(); break;
    case Il::Mkrefany:
    case Il::Refanyval:
    case Il::Refanytype: import_typed_reference(); break;
    case Il::Isinst: push(cast(Opcode::TryCast, pop_as(ValueType::Ref), boxed_form(accessed_type(il_)))); break;
    case Il::Castclass: push(cast(Opcode::CheckCast, pop_as(ValueType::Ref), boxed_form(accessed_type(il_)))); break;
    case Il::Newarr: {
      vm::Type* element = accessed_type(il_);
      if (element->is_void()) fail_invalid_il("newarr names void");
      vm::Type* type = element->vector_type();
      type->ensure_loaded();
      push(
          builder_.emit_with_payload(Opcode::NewVector, ValueType::Ref, {pop_as(ValueType::I64)}, type, Flag::NotNull));
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace hunch::jit
