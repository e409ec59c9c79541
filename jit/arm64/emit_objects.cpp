#include "jit/arm64/emitter.h"
#include "jit/ir/class_facts.h"
#include "vm/objects/object.h"
#include "vm/types/lookup_table.h"
#include "vm/types/method.h"

namespace hunch::jit::arm64 {

void Emitter::compare_class(const a64::Gp& object) {
  as_.ldr(scratch, a64::ptr(object));
  compare_with_reference(scratch, class_reference());
}

// The result is the cursor, and the scratch register is where the object would end.
void Emitter::finish_allocation(const Label& slow) {
  as_.ldr(second_scratch, HUNCH_THREAD_WORD(allocation.limit));
  as_.cmp(scratch, second_scratch);
  jump_if(CondCode::kHI, slow);
  as_.str(scratch, HUNCH_THREAD_WORD(allocation.cursor));
  load_reference(scratch, loaded_class_reference());
  as_.str(scratch, a64::ptr(result()));
}

void Emitter::emit_new_object() {
  vm::Type* type = current_->class_type;
  const Label done = as_.newLabel();
  const Label slow = defer_helper(vm::Helper::NewObject, done, loaded_class_reference());
  if (type->base_size > gc::max_inline_allocation_size) as_.b(slow);
  as_.ldr(result(), HUNCH_THREAD_WORD(allocation.cursor));
  add_constant(scratch, result(), align_up(type->base_size, 8));
  finish_allocation(slow);
  as_.bind(done);
}

void Emitter::emit_new_vector() {
  vm::Type* type = current_->class_type;
  const Label done = as_.newLabel();
  const Label slow = defer_helper(vm::Helper::NewVector, done, loaded_class_reference(), gp(0));
  as_.ldr(result(), HUNCH_THREAD_WORD(allocation.cursor));
  if (const std::optional<int32_t> size = constant_allocation_size(current_)) {
    add_constant(scratch, result(), *size);
  } else {
    compare_with_constant(gp(0), static_cast<int64_t>((gc::max_inline_allocation_size - align_up(type->base_size, 8)) /
                                                      type->component_size()));
    jump_if(CondCode::kHI, slow);
    load_constant(scratch, type->component_size());
    as_.madd(scratch, gp(0), scratch, result());
    as_.add(scratch, scratch, type->base_size + 7);
    as_.and_(scratch, scratch, ~uint64_t{7});
  }
  finish_allocation(slow);
  as_.str(gp(0).w(), a64::ptr(result(), vm::Array::length_offset));
  as_.bind(done);
}

// Probes the vm::LookupTable in the link register, from the hash in `entry`, and leaves there the value that it finds.
// `compare_key` compares the scratch register with the key.
void Emitter::search_table(const a64::Gp& entry, const std::function<void()>& compare_key, const Label& missing) {
  constexpr int32_t entries_offset = offsetof(vm::LookupTable, entries);
  const Label again = as_.newLabel();
  as_.bind(again);
  as_.ldr(scratch.w(), a64::ptr(a64::x30, offsetof(vm::LookupTable, byte_mask)));
  as_.and_(entry.w(), entry.w(), scratch.w());
  as_.add(scratch, a64::x30, entry);
  as_.add(scratch, scratch, entries_offset);
  as_.ldar(scratch, a64::ptr(scratch));
  compare_key();
  jump_if(CondCode::kNE, defer([=, this] {
            jump_if_zero(scratch, true, missing);
            as_.add(entry, entry, sizeof(vm::LookupTable::Entry));
            as_.b(again);
          }));
  as_.add(entry, a64::x30, entry);
  as_.ldr(entry, a64::ptr(entry, entries_offset + offsetof(vm::LookupTable::Entry, value)));
}

void Emitter::look_up(const a64::Gp& type, const a64::Gp& entry, const Reference& key, const Label& missing) {
  as_.ldr(a64::x30, a64::ptr(type, offsetof(vm::Type, lookup_table)));
  load_reference(entry, key.hashed());
  search_table(entry, [&] { compare_with_reference(scratch, key); }, missing);
}

void Emitter::emit_try_cast() {
  vm::Type* type = current_->class_type;
  const Label done = as_.newLabel();
  as_.mov(result(), gp(0));
  as_.cbz(gp(0), done);
  compare_class(gp(0));
  if (!has_no_subtypes(type)) {
    as_.b_eq(done);
    look_up(scratch, result(), class_reference(), defer_helper(vm::Helper::TryCast, done, gp(0), class_reference()));
    as_.cmp(result(), 1);
  }
  as_.csel(result(), gp(0), a64::xzr, CondCode::kEQ);
  as_.bind(done);
}

void Emitter::emit_check_cast() {
  vm::Type* type = current_->class_type;
  const Label done = as_.newLabel();
  const Label slow = defer_helper(vm::Helper::CheckCast, done, gp(0), class_reference());
  as_.cbz(gp(0), done);
  compare_class(gp(0));
  if (has_no_subtypes(type)) {
    jump_if(CondCode::kNE, slow);
  } else {
    as_.b_eq(done);
    look_up(scratch, a64::x(temporary_register), class_reference(), slow);
    jump_if_zero(a64::x(temporary_register), true, slow);
  }
  as_.bind(done);
}

void Emitter::emit_check_unbox() {
  vm::Type* type = current_->class_type;
  const Label done = as_.newLabel();
  compare_class(gp(0));
  const Label slow = defer_helper(vm::Helper::CheckUnbox, done, gp(0), loaded_class_reference());
  const auto check_underlying_type = [=, this] {
    as_.ldr(scratch, a64::ptr(gp(0)));
    look_up(scratch, a64::x(temporary_register), class_reference().plus(vm::unboxing_key_offset), slow);
    as_.b(done);
  };
  jump_if(CondCode::kNE, type->is_enum() || type->is_primitive() ? defer(check_underlying_type) : slow);
  as_.bind(done);
}

void Emitter::emit_check_store() {
  const a64::Gp element = a64::x(call_target_register);
  const Label done = as_.newLabel();
  as_.cbz(gp(1), done);
  as_.ldr(element, a64::ptr(gp(0)));
  as_.ldr(element, a64::ptr(element, offsetof(vm::Type, element_handle)));
  as_.ldr(scratch, a64::ptr(gp(1)));
  as_.cmp(scratch, element);
  jump_if(CondCode::kNE, defer([=, this] {
            const Label slow = defer_helper(vm::Helper::CheckStore, done, gp(0), gp(1));
            const a64::Gp entry = a64::x(temporary_register);
            as_.ldr(a64::x30, a64::ptr(scratch, offsetof(vm::Type, lookup_table)));
            load_constant(entry, static_cast<int64_t>(vm::lookup_multiplier));
            as_.mul(entry, entry, element);
            as_.lsr(entry, entry, vm::lookup_shift);
            search_table(entry, [&] { as_.cmp(scratch, element); }, slow);
            jump_if_zero(entry, true, slow);
            as_.b(done);
          }));
  as_.bind(done);
}

void Emitter::emit_find_target() {
  vm::Method* method = current_->method;
  const Reference key = Reference::to(Symbol::Method, method);
  const Label done = as_.newLabel();
  const Label slow = defer_helper(vm::Helper::FindTarget, done, gp(0), key);
  if (method->owner()->is_interface() || method->is_generic()) {
    look_up(gp(0), result(), key, slow);
  } else {
    as_.ldr(result(), a64::ptr(gp(0), offsetof(vm::Type, vtable)));
    as_.ldr(result(), reach({result(), int64_t{8} * method->vtable_slot()}, 8));
    jump_if_zero(result(), true, slow);
  }
  as_.bind(done);
}

}  // namespace hunch::jit::arm64
