#include <fmt/core.h>

#include <cstring>

#include "jit/import/importer.h"
#include "jit/intrinsics/intrinsics.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

using enum Scalar;

// In the order of the ldind and ldelem opcodes.
constexpr Scalar loaded_scalars[] = {I8, U8, I16, U16, I32, I32, I64, I64, F32, F64, Ref};
constexpr Scalar stind_scalars[] = {Ref, I8, I16, I32, I64, F32, F64};
constexpr Scalar stelem_scalars[] = {I64, I8, I16, I32, I64, F32, F64, Ref};

bool faults_if_null(const Instruction* object, int64_t offset) {
  return object->type == ValueType::Ref && !object->is_floating() && !object->has(Flag::NotNull) &&
         offset < unmapped_bytes;
}

}  // namespace

void Importer::load_indirect(const vm::ValueLayout& layout) {
  push(builder_.load_value(layout, pop_pointer(), 0, access_flags()));
}

void Importer::store_indirect(const vm::ValueLayout& layout) {
  const Value value = pop();
  builder_.store_value(layout, pop_pointer(), 0, value, access_flags());
}

void Importer::import_instance_field(vm::Field* field) {
  const vm::ValueLayout& layout = layout_of(field->type());
  const Value stored = il_.opcode == Il::Stfld ? pop() : Value();
  const Value holder = pop();
  vm::Type* owner = field->owner();
  const int64_t offset = field->offset() + (owner->is_value_type() ? 0 : int64_t{vm::offsets::object_data});

  Instruction* base = holder.parts[0];
  Flag flags = owner->is_value_type() || owner->is_string() ? access_flags() : access_flags() | Flag::Field;
  const bool is_by_value = holder.layout || base->type == ValueType::I32 || is_float(base->type);
  if (is_by_value) {
    if (il_.opcode != Il::Ldfld || !owner->is_value_type()) fail_invalid_il("a field is reached through a value");
    if (!holder.layout) return push(holder);  // The one field of a primitive or an enum.
    return push(builder_.field_of(holder, offset, layout));
  }
  if (!builder_.optimizes && il_.opcode != Il::Ldflda && !layout.is_struct && faults_if_null(base, offset)) {
    flags = flags | Flag::ChecksNull;  // Lowering would come to the same, at the cost of another instruction.
  } else if (il_.opcode != Il::Ldflda || is_traced(base->type)) {
    builder_.null_check(base);
  }
  if (il_.opcode == Il::Ldflda) return push(builder_.address(base, offset));
  if (il_.opcode == Il::Ldfld) return push(builder_.load_value(layout, base, offset, flags));
  builder_.store_value(layout, base, offset, stored, flags);
}

void Importer::import_static_field(vm::Field* field, Il opcode) {
  if (field->is_literal()) {
    vm::fail(vm::FailureKind::MissingField,
             fmt::format("Field not found: '{}.{}'.", field->owner()->full_name(), field->name()));
  }
  if (!field->is_static()) fail_invalid_il("a field is not a static variable");
  vm::Type* owner = field->owner();
  if (opcode == Il::Ldsfld && owner->is_string() && field->name() == "Empty") {
    return push(builder_.string_literal(owner->context(), u""));
  }
  if (opcode == Il::Ldsfld && owner->is_named("System", "BitConverter") && field->name() == "IsLittleEndian") {
    return push(graph_.i32(std::endian::native == std::endian::little ? 1 : 0));
  }
  // Code of another module may come here before any of this one's has run.
  if (vm::Module* module = owner->module(); module != method_->module() && !vm::is_core_library(module))
    builder_.initialize_class(vm::global_type(module));
  if (!method_->is_class_constructor() || method_->owner() != owner) builder_.initialize_class(owner);
  Instruction* address = field->is_thread_static() ? builder_.emit_with_payload(Opcode::ThreadStatic, ValueType::I64,
                                                                                {}, field, Flag::NotNull)
                                                   : graph_.link_constant(Symbol::Static, field);
  if (opcode == Il::Ldsflda) return push(address);
  if (opcode == Il::Ldsfld) return push(load_static(field, address));
  builder_.store_value(layout_of(field->type()), address, 0, pop(), access_flags());
}

// Once its class is initialised, a readonly static is a constant. An object may move, but its class is known.
Value Importer::load_static(vm::Field* field, Instruction* address) {
  const vm::ValueLayout& layout = layout_of(field->type());
  const auto load = [&] { return builder_.load_value(layout, address, 0, access_flags()); };
  const bool is_readable = layout.travels_in_registers() && !layout.has_vector;
  if (!builder_.optimizes || !is_readable || (layout.is_struct && !layout.traced.empty())) return load();
  Value value;
  if (layout.is_struct) value.layout = &layout;
  for (size_t i = 0; i < layout.pieces.size(); i++) {
    const Scalar scalar = layout.pieces[i].scalar;
    const std::optional<vm::StaticValue> known = vm::read_readonly_static(graph_.assumptions, field, layout.pieces[i]);
    if (!known) return load();
    if (known->exact_class) {
      value.parts[i] = builder_.load(Ref, address, 0, Flag::Immutable | Flag::NotNull);
      value.parts[i]->class_type = known->exact_class;
    } else {
      value.parts[i] = graph_.constant(value_type_of(scalar), known->bits);
    }
  }
  // A method that was suspended while the class was being initialised saw another value, so no await may be left out.
  return role_ == vm::AsyncRole::Resumer ? builder_.load_value(layout, builder_.spill(value, layout)) : value;
}

// Takes an array and an index, and checks both.
Instruction* Importer::pop_element_address(const vm::ValueLayout& layout, Instruction** array) {
  Instruction* index = pop_scalar();
  *array = pop_as(ValueType::Ref);
  Instruction* length = builder_.length_of(*array);
  if (index->type != ValueType::I32) {
    index = builder_.coerce(index, ValueType::I64);
    length = builder_.widen(length, Flag::Unsigned);
  }
  builder_.emit(Opcode::BoundsCheck, ValueType::Void, {index, length});
  return builder_.element_address(*array, builder_.widen(index, Flag::Unsigned), layout.size, vm::offsets::vector_data,
                                  Flag::InBounds);
}

void Importer::load_element(const vm::ValueLayout& layout) {
  Instruction* array = nullptr;
  push(builder_.load_value(layout, pop_element_address(layout, &array)));
}

void Importer::store_element(const vm::ValueLayout& layout) {
  const Value value = builder_.coerce(pop(), layout.is_struct || layout.size >= 4 ? layout : layout_of(I32));
  Instruction* array = nullptr;
  Instruction* address = pop_element_address(layout, &array);
  if (&layout == &layout_of(Ref)) builder_.emit(Opcode::CheckStore, ValueType::Void, {array, value.scalar()});
  builder_.store_value(layout, address, 0, value);
}

void Importer::import_block_operation() {
  Instruction* size = builder_.coerce(builder_.widen(pop_scalar(), Flag::Unsigned), ValueType::I64);
  Instruction* source = pop_as(il_.opcode == Il::Cpblk ? ValueType::Byref : ValueType::I32);
  Instruction* destination = pop_as(ValueType::Byref);
  if (il_.opcode == Il::Cpblk) return copy_bytes(builder_, destination, source, size);
  fill_bytes(builder_, destination, source, size);
}

bool Importer::import_memory_access() {
  if (il_.is_in(Il::Ldfld, Il::Stfld)) {
    vm::Field* field = accessed_field();
    if (!field->is_static()) {
      import_instance_field(field);
      return true;
    }
    // The object is evaluated and ignored.
    const size_t depth = il_.opcode == Il::Stfld ? 2 : 1;
    if (stack_.size() < depth) fail_invalid_il("the stack underflows");
    stack_.erase(stack_.end() - static_cast<ptrdiff_t>(depth));
    import_static_field(field, static_cast<Il>(static_cast<int>(Il::Ldsfld) + il_.index_from(Il::Ldfld)));
  } else if (il_.is_in(Il::Ldsfld, Il::Stsfld)) {
    import_static_field(accessed_field(), il_.opcode);
  } else if (il_.is_in(Il::LdindI1, Il::LdindRef)) {
    load_indirect(layout_of(loaded_scalars[il_.index_from(Il::LdindI1)]));
  } else if (il_.is_in(Il::StindRef, Il::StindR8)) {
    store_indirect(layout_of(stind_scalars[il_.index_from(Il::StindRef)]));
  } else if (il_.is_in(Il::LdelemI1, Il::LdelemRef)) {
    load_element(layout_of(loaded_scalars[il_.index_from(Il::LdelemI1)]));
  } else if (il_.is_in(Il::StelemI, Il::StelemRef)) {
    store_element(layout_of(stelem_scalars[il_.index_from(Il::StelemI)]));
  } else {
    return import_typed_memory_access();
  }
  return true;
}

bool Importer::import_typed_memory_access() {
  switch (il_.opcode) {
    case Il::StindI: store_indirect(layout_of(I64)); break;
    case Il::Ldobj: load_indirect(layout_of(operand_type())); break;
    case Il::Stobj: store_indirect(layout_of(operand_type())); break;
    case Il::Cpobj:
      load_indirect(layout_of(operand_type()));
      store_indirect(layout_of(operand_type()));
      break;
    case Il::Initobj: builder_.clear(layout_of(operand_type()), pop_pointer()); break;
    case Il::Ldelem: load_element(layout_of(operand_type())); break;
    case Il::Stelem: store_element(layout_of(operand_type())); break;
    case Il::Ldelema: {
      Instruction* array = nullptr;
      push(pop_element_address(layout_of(operand_type()), &array));
      if (!prefixes_.is_readonly) builder_.check_element_type(array, operand_type());
      break;
    }
    // IL says native int, but every compiler narrows it at once, and an I32 widens wherever it must.
    case Il::Ldlen: push(builder_.length_of(pop_as(ValueType::Ref))); break;
    case Il::Cpblk:
    case Il::Initblk: import_block_operation(); break;
    case Il::Localloc: {
      Instruction* size = builder_.coerce(builder_.widen(pop_scalar(), Flag::Unsigned), ValueType::I64);
      if (!stack_.empty()) fail_invalid_il("localloc finds more than its size on the stack");
      // The allocation's own check throws from the caller, which would skip this method's handlers.
      if (builder_.block()->region && builder_.may_be_contained())
        builder_.call_runtime(vm::Helper::RequireStack, ValueType::Void, {size});
      push(builder_.emit_with_immediate(Opcode::StackAllocate, ValueType::I64, {size}, body_.init_locals ? 1 : 0));
      break;
    }
    case Il::Sizeof: push(graph_.i32(operand_type()->value_size())); break;
    default: return false;
  }
  return true;
}

}  // namespace hunch::jit
