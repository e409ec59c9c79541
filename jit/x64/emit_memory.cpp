#include "jit/x64/emitter.h"
#include "vm/objects/object.h"

namespace hunch::jit::x64 {

namespace Inst = x86::Inst;

namespace {

x86::Mem part_of(x86::Mem whole, int64_t offset, uint32_t size_in_bytes) {
  whole.addOffset(offset);
  whole.setSize(size_in_bytes);
  return whole;
}

}  // namespace

void Emitter::emit_at_address(InstId instruction, const Reference& address, uint32_t size_in_bytes,
                              const Operand& immediate) {
  if (address.is_wide()) {
    load_reference(scratch, address);
    as_.emit(instruction, x86::ptr(scratch, 0, size_in_bytes), immediate);
    return;
  }
  as_.emit(instruction, x86::ptr_abs(address.value(), size_in_bytes), immediate);
  note(address, immediate.isNone() ? 0 : 1);
}

x86::Mem Emitter::base_of(size_t index, int64_t offset, uint32_t size_in_bytes) const {
  if (!is_encoded(index)) return x86::ptr(gp(index), static_cast<int32_t>(offset), size_in_bytes);
  const Instruction* base = current_->operand(index);
  if (base->is_constant()) return x86::ptr_abs(base->immediate + offset, size_in_bytes);
  return x86::ptr(x86::rbp, static_cast<int32_t>(base->slot->frame_offset + offset), size_in_bytes);
}

x86::Mem Emitter::accessed(uint32_t size_in_bytes) const {
  x86::Mem place = base_of(0, current_->immediate, size_in_bytes);
  if (current_->index()) place.setIndex(gp(current_->operand_count - 1).r64(), std::countr_zero(current_->scale));
  return place;
}

bool Emitter::feeds_next() const {
  return assignment().is_used_once && allocation_.assignments[current_->next->id].moves.empty();
}

bool Emitter::feeds_test_for_zero() const {
  const Instruction* user = current_->next;
  return feeds_next() && user->is(Opcode::Branch) && user->condition <= Condition::NotEqual &&
         user->operand(1)->is_integer(0);
}

// mov t, [x]; cmp t, 7  =>  cmp [x], 7        mov t, [x]; add r, t  =>  add r, [x]
bool Emitter::next_can_load(const x86::Mem& place) const {
  const Instruction* user = current_->next;
  const Assignment& next = allocation_.assignments[user->id];
  if (place.size() < 4) return feeds_test_for_zero();
  if (!feeds_next()) return false;
  if (uses_float_register(current_->type)) return next_can_load_floats();
  switch (user->opcode) {
    case Opcode::Branch:
    case Opcode::ThrowIf:
    case Opcode::BoundsCheck: return true;
    // Only in place: a result elsewhere is written first, perhaps over a register of the address.
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor: return user->operand(1) == current_ && next.result == next.operands[0];
    default: return false;
  }
}

x86::Mem Emitter::take_fused_load() {
  const FusedLoad fused = std::exchange(fused_, {});
  if (fused.load->has(Flag::ChecksNull)) sites_.push_back({static_cast<uint32_t>(as_.offset()) + 1, fused.load});
  return fused.place;
}

void Emitter::emit_load() {
  const bool is_length = current_->is(Opcode::Length);
  const Scalar scalar = current_->is(Opcode::Load) ? current_->scalar : is_length ? Scalar::I32 : Scalar::I64;
  const x86::Mem place = current_->is(Opcode::Load)
                             ? accessed(size_of(scalar))
                             : x86::ptr(gp(0), is_length ? vm::Array::length_offset : 0, size_of(scalar));
  if (next_can_load(place)) {
    fused_ = {current_, place};
    return;
  }
  expect_fault();
  if (is_vector(scalar)) return sse(Inst::kIdMovups, vector_result(), place);
  if (!is_float(scalar)) return extend(result(), place, scalar);
  sse(scalar == Scalar::F32 ? Inst::kIdMovss : Inst::kIdMovsd, float_result(), place);
}

void Emitter::store_reference(const x86::Mem& place, const Reference& reference) {
  if (reference.is_wide()) {
    load_reference(scratch, reference);
    as_.mov(place, scratch);
    return;
  }
  as_.mov(place, reference.value());
  note(reference);
}

void Emitter::emit_store() {
  const uint32_t size = size_of(current_->scalar);
  const x86::Mem place = accessed(size);
  expect_fault();
  if (is_encoded(1)) {
    const int unused_bits = 64 - 8 * static_cast<int>(size);
    as_.mov(place, current_->operand(1)->immediate << unused_bits >> unused_bits);
  } else if (is_vector(current_->scalar)) {
    sse(Inst::kIdMovups, place, vector(1));
  } else if (is_float(current_->scalar)) {
    sse(size == 4 ? Inst::kIdMovss : Inst::kIdMovsd, place, xmm(1));
  } else {
    as_.mov(place, sized(gp(1), size));
    if (current_->has(Flag::Barrier)) emit_barrier(place, gp(1));
  }
}

void Emitter::jump_if_old(const x86::Mem& place, const Label& target) {
  as_.lea(scratch, place);
  as_.sub(scratch, HUNCH_THREAD_FIELD(barrier.old_start));
  as_.cmp(scratch, HUNCH_THREAD_FIELD(barrier.old_size));
  as_.jb(target);
}

void Emitter::mark_card(const x86::Mem& place) {
  as_.lea(scratch, place);
  as_.sub(scratch, HUNCH_THREAD_FIELD(barrier.old_start));
  as_.shr(scratch, gc::card_shift);
  as_.add(scratch, HUNCH_THREAD_FIELD(barrier.cards));
  as_.mov(x86::byte_ptr(scratch), 1);
}

// See gc::Barrier.
void Emitter::emit_barrier(const x86::Mem& place, const x86::Gp& value) {
  const Label done = as_.newLabel();
  jump_if_old(place, defer([=, this] {
                as_.mov(scratch, value);
                as_.sub(scratch, HUNCH_THREAD_FIELD(barrier.watched_start));
                as_.cmp(scratch, HUNCH_THREAD_FIELD(barrier.watched_size));
                as_.jae(done);
                mark_card(place);
                as_.jmp(done);
              }));
  as_.bind(done);
}

void Emitter::copy_or_clear(const x86::Mem& to, const std::optional<x86::Mem>& from, uint32_t size_in_bytes) {
  // A small struct was probably just written by fields, and a wider load would wait for those stores.
  constexpr uint32_t max_copied_by_words = 64;
  const uint32_t widest = from && size_in_bytes <= max_copied_by_words ? 8 : 16;
  const auto move_vector = [&](int64_t offset, bool is_indexed) {
    const auto at = [&](const x86::Mem& whole) {
      x86::Mem part = part_of(whole, offset, 16);
      if (is_indexed) part.setIndex(scratch);
      return part;
    };
    if (from) sse(Inst::kIdMovups, float_scratch, at(*from));
    sse(Inst::kIdMovups, at(to), float_scratch);
  };
  if (!from && size_in_bytes >= 16) sse(Inst::kIdXorps, float_scratch, float_scratch);

  uint32_t done = 0;
  if (size_in_bytes > max_unrolled_bytes) {
    done = size_in_bytes & ~31U;
    const Label again = as_.newLabel();
    as_.mov(scratch, -int64_t{done});
    as_.bind(again);
    move_vector(done, true);
    move_vector(done + 16, true);
    as_.add(scratch, 32);
    as_.jnz(again);
  }
  while (done < size_in_bytes) {
    const uint32_t size = std::min(widest, std::bit_floor(size_in_bytes - done));
    if (size == 16) {
      move_vector(done, false);
    } else if (from) {
      as_.mov(sized(scratch, size), part_of(*from, done, size));
      as_.mov(part_of(to, done, size), sized(scratch, size));
    } else {
      as_.mov(part_of(to, done, size), 0);
    }
    done += size;
  }
}

void Emitter::emit_copy() {
  const vm::ValueLayout* layout = current_->layout;
  const x86::Mem to = base_of(0, 0, 0);
  copy_or_clear(to, current_->is(Opcode::Copy) ? std::optional(base_of(1, 0, 0)) : std::nullopt, layout->size);
  if (!current_->has(Flag::Barrier) || is_encoded(0)) return;
  const Label done = as_.newLabel();
  jump_if_old(to, defer([=, this] {
                const uint32_t last = layout->traced.back().offset;
                for (uint32_t offset = layout->traced.front().offset; offset < last; offset += 1 << gc::card_shift) {
                  mark_card(part_of(to, offset, 0));
                }
                mark_card(part_of(to, last, 0));
                as_.jmp(done);
              }));
  as_.bind(done);
}

void Emitter::emit_atomic() {
  if (current_->is(Opcode::Fence)) {
    // x64 keeps every other order by itself.
    if (static_cast<FenceKind>(current_->immediate) == FenceKind::Full) as_.lock().or_(x86::dword_ptr(x86::rsp), 0);
    return;
  }
  const uint32_t size = size_of(current_->scalar);
  const x86::Mem place = x86::ptr(gp(0), 0, size);
  const bool compares = current_->is(Opcode::CompareExchange);
  const x86::Gp old = sized(compares ? x86::Gp(x86::rax) : result(), size);
  as_.mov(old.r64(), gp(compares ? 2 : 1).r64());
  if (compares) {
    as_.lock().emit(Inst::kIdCmpxchg, place, sized(gp(1), size));
  } else if (current_->is(Opcode::Exchange)) {
    as_.xchg(place, old);
  } else {
    as_.lock().xadd(place, old);
  }
  extend(result(), old, current_->scalar);
  if (current_->has(Flag::Barrier)) emit_barrier(place, gp(1));
}

void Emitter::emit_thread_static() {
  const Label done = as_.newLabel();
  const Label slow = defer_helper(vm::Helper::ThreadStatic, done, Reference::to(Symbol::Field, current_->field));
  load_reference(scratch, Reference::to(Symbol::ThreadStaticIndex, current_->field));
  as_.cmp(HUNCH_THREAD_FIELD(thread_static_count), scratch.r32());
  as_.jbe(slow);
  as_.mov(result(), HUNCH_THREAD_FIELD(thread_statics));
  as_.mov(result(), x86::ptr(result(), scratch, 3));
  as_.test(result(), result());
  as_.jz(slow);
  as_.bind(done);
}

}  // namespace hunch::jit::x64
