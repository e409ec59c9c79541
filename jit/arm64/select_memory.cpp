#include <array>

#include "jit/arm64/features.h"
#include "jit/arm64/selector.h"
#include "jit/policy/tuning.h"

namespace hunch::jit::arm64 {
namespace {

using a64::Inst;

// The operands of dmb, for the inner shareable domain.
constexpr int all_accesses = 0xB;
constexpr int earlier_loads = 0x9;

// An instruction's forms for a byte, a halfword and anything wider.
using Forms = std::array<asmjit::InstId, 3>;
asmjit::InstId form_for(const Forms& forms, uint32_t size_in_bytes) { return forms[std::min(size_in_bytes / 2, 2U)]; }

bool is_signed(Scalar scalar) { return scalar == Scalar::I8 || scalar == Scalar::I16; }

}  // namespace

Selector::Place Selector::base_place() const {
  if (!is_encoded(0)) return {gp(0), current_->immediate};
  return in_frame(current_->operand(0)->slot->frame_offset + current_->immediate);
}

// Returns the register that holds the whole address: `spare`, or the base if there is nothing to add.
a64::Gp Selector::compute_address(const a64::Gp& spare) {
  Place place = base_place();
  if (place.base.isSP()) place = {a64::x29, place.offset - frame_.size_in_bytes};
  if (current_->index()) {
    as_.add(spare, place.base, gp(current_->operand_count - 1).x(), a64::lsl(std::countr_zero(current_->scale)));
    place.base = spare;
  }
  if (place.offset == 0) return place.base;
  assembler_.add_constant(spare, place.base, place.offset);
  return spare;
}

a64::Mem Selector::accessed(uint32_t size_in_bytes) {
  if (const std::optional<a64::Mem> stepped = post_indexed()) return *stepped;
  Place place = base_place();
  if (!current_->index()) return reach(place, size_in_bytes);
  if (place.base.isSP()) return a64::ptr(compute_address(scratch));
  const a64::Gp index = gp(current_->operand_count - 1).x();
  const int shift = std::countr_zero(current_->scale);
  if (place.offset == 0 && shift == 0) return a64::ptr(place.base, index);
  if (place.offset == 0 && current_->scale == size_in_bytes) return a64::ptr(place.base, index, a64::lsl(shift));
  as_.add(scratch, place.base, index, a64::lsl(shift));
  return reach({scratch, place.offset}, size_in_bytes);
}

void Selector::emit_load() {
  const Scalar scalar = current_->scalar;
  const uint32_t size = size_of(scalar);
  const bool acquires = current_->has(Flag::Volatile);
  const a64::Mem place = acquires ? a64::ptr(compute_address(scratch)) : accessed(size);
  expect_fault(current_);
  if (uses_float_register(current_->type)) {
    as_.ldr(float_result(), place);
    if (acquires) as_.dmb(earlier_loads);
  } else if (acquires) {
    as_.emit(load_instruction(size, true), result(), place);
    if (is_signed(scalar)) extend(result(), result(), scalar);
  } else {
    as_.emit(!is_signed(scalar) ? load_instruction(size)
             : size == 1        ? Inst::kIdLdrsb
                                : Inst::kIdLdrsh,
             result(), place);
  }
}

void Selector::emit_store() {
  const Scalar scalar = current_->scalar;
  const uint32_t size = size_of(scalar);
  const bool is_volatile = current_->has(Flag::Volatile);
  if (uses_float_register(value_type_of(scalar)) && !is_encoded(1)) {
    if (is_volatile) as_.dmb(all_accesses);
    const a64::Mem place = accessed(size);
    expect_fault(current_);
    as_.str(vec(1), place);
    if (is_volatile) as_.dmb(all_accesses);
    return;
  }
  const a64::Gp value = general(is_encoded(1) ? a64::xzr.id() : gp(1).id(), size < 8);
  // Another thread that sees a reference must see the object's type and fields too.
  const bool publishes = scalar == Scalar::Ref && !is_encoded(0) && !is_encoded(1);
  if (!is_volatile && !publishes) {
    const a64::Mem place = accessed(size);
    expect_fault(current_);
    as_.emit(store_instruction(size), value, place);
    return;
  }
  const a64::Gp address = compute_address(scratch);
  expect_fault(current_);
  as_.emit(store_instruction(size, true), value, a64::ptr(address));
  if (publishes && current_->has(Flag::Barrier)) stored_at_ = address;
}

Register Selector::destination() {
  if (!current_->is(Opcode::Store)) return assignment().operands[0];
  const std::optional<a64::Gp> known = std::exchange(stored_at_, std::nullopt);
  return known ? known->id() : compute_address(scratch).id();
}

// Uses both scratch registers, the link register and the temporary one.
void Selector::copy_or_clear(const a64::Gp& to, const std::optional<a64::Gp>& from, uint32_t size_in_bytes) {
  const a64::Gp first = from ? scratch : a64::xzr;
  const a64::Gp second = from ? second_scratch : a64::xzr;
  a64::Gp target = to;
  a64::Gp source = from.value_or(to);
  uint32_t left = size_in_bytes;
  if (left > tuning::max_unrolled_bytes) {
    const Label again = as_.newLabel();
    target = a64::x(temporary_register);
    source = a64::x30;
    as_.mov(target, to);
    if (from) as_.mov(source, *from);
    // The end has no general register left.
    assembler_.add_constant(scratch, to, left & ~15U);
    as_.fmov(a64::d31, scratch);
    as_.bind(again);
    if (from) as_.ldp(first, second, a64::ptr_post(source, 16));
    as_.stp(first, second, a64::ptr_post(target, 16));
    as_.fmov(scratch, a64::d31);
    as_.cmp(target, scratch);
    as_.b_ne(again);
    left &= 15;
  }
  for (int32_t offset = 0; left != 0;) {
    const uint32_t size = std::min(std::bit_floor(left), 16U);
    if (size == 16) {
      if (from) as_.ldp(first, second, a64::ptr(source, offset));
      as_.stp(first, second, a64::ptr(target, offset));
    } else {
      if (from) as_.emit(load_instruction(size), general(first.id(), size < 8), a64::ptr(source, offset));
      as_.emit(store_instruction(size), general(first.id(), size < 8), a64::ptr(target, offset));
    }
    offset += static_cast<int32_t>(size);
    left -= size;
  }
}

void Selector::emit_copy() {
  const vm::ValueLayout* layout = current_->layout;
  const bool copies = current_->is(Opcode::Copy);
  const bool publishes = copies && !layout->traced.empty() && !current_->operand(0)->is(Opcode::SlotAddress);
  if (publishes) as_.dmb(all_accesses);
  copy_or_clear(gp(0), copies ? std::optional(gp(1)) : std::nullopt, layout->size);
}

void Selector::emit_atomic_loop(const a64::Gp& old, const a64::Gp& value) {
  const uint32_t size = size_of(current_->scalar);
  const Label again = as_.newLabel();
  const Label done = as_.newLabel();
  const bool compares = current_->is(Opcode::CompareExchange);
  if (compares)
    extend(like(second_scratch, old), gp(2), size == 1 ? Scalar::U8 : size == 2 ? Scalar::U16 : Scalar::I64);
  as_.bind(again);
  as_.emit(form_for({Inst::kIdLdaxrb, Inst::kIdLdaxrh, Inst::kIdLdaxr}, size), old, a64::ptr(gp(0)));
  if (compares) {
    as_.cmp(old, like(second_scratch, old));
    as_.b_ne(done);
  }
  const bool adds = current_->is(Opcode::AtomicAdd);
  if (adds) as_.add(like(second_scratch, old), old, value);
  // The status is a W register, but asmjit wants it as wide as the value.
  as_.emit(form_for({Inst::kIdStlxrb, Inst::kIdStlxrh, Inst::kIdStlxr}, size), like(scratch, old),
           adds ? like(second_scratch, old) : value, a64::ptr(gp(0)));
  as_.cbnz(scratch.w(), again);
  as_.bind(done);
  as_.dmb(all_accesses);
}

void Selector::emit_atomic() {
  if (current_->is(Opcode::Fence)) {
    as_.dmb(static_cast<FenceKind>(current_->immediate) == FenceKind::Acquire ? earlier_loads : all_accesses);
    return;
  }
  const uint32_t size = size_of(current_->scalar);
  const a64::Mem place = a64::ptr(gp(0));
  if (!has_feature(Feature::Atomics)) {
    emit_atomic_loop(result(), gp(1));
  } else if (current_->is(Opcode::CompareExchange)) {
    as_.mov(result(), gp(2));
    as_.emit(form_for({Inst::kIdCasalb, Inst::kIdCasalh, Inst::kIdCasal}, size), result(), gp(1), place);
  } else if (current_->is(Opcode::Exchange)) {
    as_.emit(form_for({Inst::kIdSwpalb, Inst::kIdSwpalh, Inst::kIdSwpal}, size), gp(1), result(), place);
  } else {
    as_.ldaddal(gp(1), result(), place);
  }
  if (is_signed(current_->scalar)) extend(result(), result(), current_->scalar);
}

}  // namespace hunch::jit::arm64
