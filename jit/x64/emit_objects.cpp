#include "jit/ir/class_facts.h"
#include "jit/x64/emitter.h"
#include "vm/objects/object.h"
#include "vm/types/lookup_table.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::jit::x64 {
namespace {

constexpr int32_t entries_offset = offsetof(vm::LookupTable, entries);

x86::Mem type_field(const x86::Gp& type, size_t offset) { return x86::qword_ptr(type, static_cast<int32_t>(offset)); }

// The table is in r11.
x86::Mem entry_key(const x86::Gp& entry) { return x86::qword_ptr(x86::r11, entry, 0, entries_offset); }
x86::Mem entry_value(const x86::Gp& entry) { return x86::qword_ptr(x86::r11, entry, 0, entries_offset + 8); }

}  // namespace

// Types and methods lie in the low 2 GB until that is full. After that, this borrows a register.
void Emitter::compare_with_address(const x86::Mem& place, const Reference& address) {
  if (!address.is_wide()) {
    as_.cmp(place, address.value());
    return note(address);
  }
  const bool uses_rax = place.baseId() == number::rax || (place.hasIndex() && place.indexId() == number::rax);
  const x86::Gp borrowed = uses_rax ? x86::rcx : x86::rax;
  as_.push(borrowed);
  load_reference(borrowed, address);
  as_.cmp(place, borrowed);
  as_.pop(borrowed);
}

void Emitter::emit_new_object() {
  vm::Type* type = current_->class_type;
  const Label done = as_.newLabel();
  const Label slow = defer_helper(vm::Helper::NewObject, done, loaded_class_reference());
  if (type->base_size > gc::max_inline_allocation_size) as_.jmp(slow);
  as_.mov(result(), HUNCH_THREAD_FIELD(allocation.cursor));
  as_.lea(scratch, x86::ptr(result(), align_up(static_cast<int32_t>(type->base_size), 8)));
  as_.cmp(scratch, HUNCH_THREAD_FIELD(allocation.limit));
  as_.ja(slow);
  as_.mov(HUNCH_THREAD_FIELD(allocation.cursor), scratch);
  store_reference(x86::qword_ptr(result()), loaded_class_reference());
  as_.bind(done);
}

void Emitter::emit_new_vector() {
  vm::Type* type = current_->class_type;
  const Label done = as_.newLabel();
  const Label slow = defer_helper(vm::Helper::NewVector, done, loaded_class_reference(), gp(0));
  as_.mov(result(), HUNCH_THREAD_FIELD(allocation.cursor));
  if (const std::optional<int32_t> size = constant_allocation_size(current_)) {
    as_.lea(scratch, x86::ptr(result(), *size));
  } else {
    as_.cmp(gp(0), (gc::max_inline_allocation_size - align_up(type->base_size, 8)) / type->component_size());
    as_.ja(slow);
    as_.imul(scratch, gp(0), type->component_size());
    as_.lea(scratch, x86::ptr(result(), scratch, 0, static_cast<int32_t>(type->base_size + 7)));
    as_.and_(scratch, -8);
  }
  as_.cmp(scratch, HUNCH_THREAD_FIELD(allocation.limit));
  as_.ja(slow);
  as_.mov(HUNCH_THREAD_FIELD(allocation.cursor), scratch);
  store_reference(x86::qword_ptr(result()), loaded_class_reference());
  as_.mov(x86::dword_ptr(result(), vm::Array::length_offset), gp(0).r32());
  as_.bind(done);
}

// Probes the vm::LookupTable in the scratch register, from the hash in `entry`, and leaves there the match's offset.
void Emitter::search_table(const x86::Gp& entry, const std::function<void(const x86::Mem&)>& compare_key,
                           const Label& missing) {
  const Label again = as_.newLabel();
  as_.bind(again);
  as_.and_(entry.r32(), x86::dword_ptr(scratch, offsetof(vm::LookupTable, byte_mask)));
  compare_key(entry_key(entry));
  as_.jne(defer([=, this] {
    as_.cmp(entry_key(entry), 0);
    as_.je(missing);
    as_.add(entry.r32(), sizeof(vm::LookupTable::Entry));
    as_.jmp(again);
  }));
}

void Emitter::look_up(const x86::Gp& entry, const Reference& key, const Label& missing) {
  load_reference(entry, key.hashed());
  search_table(entry, [&](const x86::Mem& place) { compare_with_address(place, key); }, missing);
}

void Emitter::emit_try_cast() {
  vm::Type* type = current_->class_type;
  const Label done = as_.newLabel();
  as_.mov(result(), gp(0));
  as_.test(gp(0), gp(0));
  as_.jz(done);
  if (!type->is_interface()) {
    compare_with_address(x86::qword_ptr(gp(0)), class_reference());
    as_.je(done);
  }
  if (has_no_subtypes(type)) {
    as_.xor_(result().r32(), result().r32());
  } else {
    as_.mov(scratch, x86::ptr(gp(0)));
    as_.mov(scratch, type_field(scratch, offsetof(vm::Type, lookup_table)));
    look_up(result(), class_reference(), defer_helper(vm::Helper::TryCast, done, gp(0), class_reference()));
    as_.mov(result(), entry_value(result()));
    as_.neg(result());
    as_.and_(result(), gp(0));
  }
  as_.bind(done);
}

void Emitter::emit_check_cast() {
  vm::Type* type = current_->class_type;
  const Label done = as_.newLabel();
  const Label slow = defer_helper(vm::Helper::CheckCast, done, gp(0), class_reference());
  as_.test(gp(0), gp(0));
  as_.jz(done);
  if (!type->is_interface()) compare_with_address(x86::qword_ptr(gp(0)), class_reference());
  if (has_no_subtypes(type)) {
    as_.jne(slow);
  } else {
    if (!type->is_interface()) as_.je(done);
    as_.mov(scratch, x86::ptr(gp(0)));
    as_.mov(scratch, type_field(scratch, offsetof(vm::Type, lookup_table)));
    look_up(x86::r10, class_reference(), slow);
    as_.cmp(entry_value(x86::r10), 0);
    as_.je(slow);
  }
  as_.bind(done);
}

void Emitter::emit_check_unbox() {
  vm::Type* type = current_->class_type;
  const Label done = as_.newLabel();
  compare_with_address(x86::qword_ptr(gp(0)), class_reference());
  const Label slow = defer_helper(vm::Helper::CheckUnbox, done, gp(0), loaded_class_reference());
  const auto check_underlying_type = [=, this] {
    as_.mov(scratch, x86::ptr(gp(0)));
    as_.mov(scratch, type_field(scratch, offsetof(vm::Type, lookup_table)));
    // The register waits in a float one, so that the fast path need not give it up.
    as_.movq(float_scratch, x86::r10);
    look_up(x86::r10, class_reference().plus(vm::unboxing_key_offset), defer([=, this] {
              as_.movq(x86::r10, float_scratch);
              as_.jmp(slow);
            }));
    as_.movq(x86::r10, float_scratch);
    as_.jmp(done);
  };
  as_.jne(type->is_enum() || type->is_primitive() ? defer(check_underlying_type) : slow);
  as_.bind(done);
}

void Emitter::emit_check_store() {
  const Label done = as_.newLabel();
  as_.test(gp(1), gp(1));
  as_.jz(done);
  as_.mov(scratch, x86::ptr(gp(0)));
  as_.mov(scratch, type_field(scratch, offsetof(vm::Type, element_handle)));
  as_.cmp(x86::ptr(gp(1)), scratch);
  as_.jne(defer([=, this] {
    const Label slow = defer_helper(vm::Helper::CheckStore, done, gp(0), gp(1));
    // The key has no register left, so it waits in a float one.
    as_.mov(x86::r10, vm::lookup_multiplier);
    as_.imul(x86::r10, scratch);
    as_.shr(x86::r10, vm::lookup_shift);
    as_.movq(float_scratch, scratch);
    as_.mov(scratch, x86::ptr(gp(1)));
    as_.mov(scratch, type_field(scratch, offsetof(vm::Type, lookup_table)));
    const x86::Gp borrowed = x86::rax;
    search_table(
        x86::r10,
        [&](const x86::Mem& place) {
          as_.push(borrowed);
          as_.movq(borrowed, float_scratch);
          as_.cmp(place, borrowed);
          as_.pop(borrowed);
        },
        slow);
    as_.cmp(entry_value(x86::r10), 0);
    as_.je(slow);
    as_.jmp(done);
  }));
  as_.bind(done);
}

void Emitter::emit_find_target() {
  vm::Method* method = current_->method;
  const Reference key = Reference::to(Symbol::Method, method);
  const Label done = as_.newLabel();
  const Label slow = defer_helper(vm::Helper::FindTarget, done, gp(0), key);
  if (method->owner()->is_interface() || method->is_generic()) {
    as_.mov(scratch, type_field(gp(0), offsetof(vm::Type, lookup_table)));
    look_up(result(), key, slow);
    as_.mov(result(), entry_value(result()));
  } else {
    as_.mov(result(), type_field(gp(0), offsetof(vm::Type, vtable)));
    as_.mov(result(), x86::ptr(result(), static_cast<int32_t>(8 * method->vtable_slot())));
    as_.test(result(), result());
    as_.jz(slow);
  }
  as_.bind(done);
}

}  // namespace hunch::jit::x64
