// Casts and dispatch. What one comparison of classes cannot decide is a probe of the class's vm::LookupTable, and what
// is not in that yet, a helper adds.
#include "jit/codegen/emitter.h"
#include "jit/codegen/fields.h"
#include "jit/ir/class_facts.h"
#include "vm/jit_interface/layouts.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

using vm::Helper;

Memory table_of(Register type) { return HUNCH_FIELD(type, vm::Type, lookup_table); }

}  // namespace

// Probes the table in the scratch register, from the hash in `entry`. Returns where the value that it finds is.
Memory Emitter::search_table(Register entry, const Source& key, CodeLabel missing) {
  using Entry = vm::LookupTable::Entry;
  const Memory found{.base = scratch_, .offset = offsetof(vm::LookupTable, entries), .index = entry};
  const CodeLabel again = assembler_.new_label();
  const CodeLabel next = defer([=, this] {
    branch_if_zero(found, missing);
    assembler_.compute(Arithmetic::Add, entry, entry, Immediate{sizeof(Entry)});
    assembler_.jump(again);
  });
  assembler_.bind(again);
  assembler_.compute(Arithmetic::And, entry, entry, Memory{scratch_, offsetof(vm::LookupTable, byte_mask), 4});
  assembler_.branch(Condition::NotEqual, found.ordered(), key, next);
  return found.plus(offsetof(Entry, value));
}

Memory Emitter::look_up(Register entry, const Reference& key, CodeLabel missing) {
  assembler_.load(entry, key.hashed());
  return search_table(entry, key, missing);
}

void Emitter::load_table_of(Register object) {
  assembler_.load(scratch_, class_of_object(object));
  assembler_.load(scratch_, table_of(scratch_));
}

// Only for one that is used as a value.
void Emitter::expand_assume() {
  const CodeLabel done = assembler_.new_label();
  assembler_.load(out(), Immediate{0});
  idle_jump(current_, done);
  assembler_.load(out(), Immediate{1});
  assembler_.bind(done);
}

void Emitter::expand_try_cast() {
  const vm::Type* type = current_->class_type;
  const Reference wanted = class_reference();
  const Register object = in(0);
  const CodeLabel done = assembler_.new_label();
  assembler_.load(out(), object);
  branch_if_zero(object, done);
  if (!type->is_interface()) assembler_.branch(Condition::Equal, class_of_object(object), wanted, done);
  if (has_no_subtypes(type)) {
    assembler_.load(out(), Immediate{0});
  } else {
    load_table_of(object);
    assembler_.load(out(), look_up(out(), wanted, defer_helper(Helper::TryCast, done, object, wanted)));
    // The answer is 0 or 1.
    assembler_.compute(Arithmetic::Multiply, out(), out(), object);
  }
  assembler_.bind(done);
}

void Emitter::expand_check_cast() {
  const vm::Type* type = current_->class_type;
  const Reference wanted = class_reference();
  const Register object = in(0);
  const CodeLabel done = assembler_.new_label();
  const CodeLabel slow = defer_helper(Helper::CheckCast, done, object, wanted);
  branch_if_zero(object, done);
  if (has_no_subtypes(type)) {
    assembler_.branch(Condition::NotEqual, class_of_object(object), wanted, slow);
  } else {
    if (!type->is_interface()) assembler_.branch(Condition::Equal, class_of_object(object), wanted, done);
    load_table_of(object);
    branch_if_zero(look_up(machine_.temporary, wanted, slow), slow);
  }
  assembler_.bind(done);
}

void Emitter::expand_check_unbox() {
  const vm::Type* type = current_->class_type;
  const Register object = in(0);
  const CodeLabel done = assembler_.new_label();
  const CodeLabel slow = defer_helper(Helper::CheckUnbox, done, object, loaded_class_reference());
  const auto check_underlying_type = [=, this] {
    // The temporary register waits in a float one, so that the fast path need not give it up.
    const auto restore_and_jump = [this](CodeLabel target) {
      assembler_.load(machine_.temporary, machine_.spare);
      assembler_.jump(target);
    };
    load_table_of(object);
    assembler_.load(machine_.spare, machine_.temporary);
    look_up(machine_.temporary, class_reference().plus(vm::unboxing_key_offset),
            defer([=] { restore_and_jump(slow); }));
    restore_and_jump(done);
  };
  assembler_.branch(Condition::NotEqual, class_of_object(object), class_reference(),
                    type->is_enum() || type->is_primitive() ? defer(check_underlying_type) : slow);
  assembler_.bind(done);
}

void Emitter::load_hash(Register hash, Register key) {
  assembler_.load(hash, Immediate{static_cast<int64_t>(vm::lookup_multiplier)});
  assembler_.compute(Arithmetic::Multiply, hash, hash, key);
  assembler_.compute(Arithmetic::ShiftRight, hash, hash, Immediate{vm::lookup_shift});
}

void Emitter::expand_check_store() {
  const CodeLabel done = assembler_.new_label();
  const CodeLabel search = defer([=, this] {
    const CodeLabel slow = defer_helper(Helper::CheckStore, done, in(0), in(1));
    const Register entry = machine_.temporary;
    load_hash(entry, scratch_);
    // The key has no general register left.
    assembler_.load(machine_.spare, scratch_);
    load_table_of(in(1));
    branch_if_zero(search_table(entry, machine_.spare, slow), slow);
    assembler_.jump(done);
  });
  branch_if_zero(in(1), done);
  assembler_.load(scratch_, class_of_object(in(0)));
  assembler_.load(scratch_, HUNCH_FIELD(scratch_, vm::Type, element_handle));
  assembler_.branch(Condition::NotEqual, class_of_object(in(1)), scratch_, search);
  assembler_.bind(done);
}

void Emitter::expand_find_awaited_target() {
  const CodeLabel done = assembler_.new_label();
  const CodeLabel slow =
      defer_helper(Helper::FindAwaitedTarget, done, in(0), Reference::to(Symbol::Method, current_->method));
  load_hash(out(), in(0));
  assembler_.load(scratch_, Reference::to(Symbol::Type, current_->method->owner()));
  assembler_.load(scratch_, table_of(scratch_));
  assembler_.load(out(), search_table(out(), in(0), slow));
  assembler_.bind(done);
}

void Emitter::expand_find_target() {
  vm::Method* method = current_->method;
  if (method->is_awaited_form() && method->owner()->is_delegate()) return expand_find_awaited_target();
  const Register type = in(0);
  if (is_slot_call(current_->next)) return assembler_.load(out(), HUNCH_FIELD(type, vm::Type, vtable));
  const Reference key = Reference::to(Symbol::Method, method);
  const CodeLabel done = assembler_.new_label();
  assembler_.load(scratch_, table_of(type));
  assembler_.load(out(), look_up(out(), key, defer_helper(Helper::FindTarget, done, type, key)));
  assembler_.bind(done);
}

}  // namespace hunch::jit
