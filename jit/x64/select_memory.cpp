#include <algorithm>

#include "jit/policy/tuning.h"
#include "jit/x64/hardware_operation.h"
#include "jit/x64/selector.h"

namespace hunch::jit::x64 {

namespace Inst = x86::Inst;

namespace {

x86::Mem part_of(x86::Mem whole, int64_t offset, uint32_t size_in_bytes) {
  whole.addOffset(offset);
  whole.setSize(size_in_bytes);
  return whole;
}

// Such a struct is read by vectors, which would wait for narrower stores. A matrix is, although its fields are floats.
bool holds_vectors(const vm::ValueLayout& layout) {
  constexpr size_t floats_in_matrix = 16;
  return layout.has_vector || std::ranges::count(layout.pieces, Scalar::F32, &vm::Piece::scalar) == floats_in_matrix;
}

}  // namespace

x86::Mem Selector::base_of(size_t index, int64_t offset, uint32_t size_in_bytes) const {
  if (!is_encoded(index)) return x86::ptr(gp(index), static_cast<int32_t>(offset), size_in_bytes);
  const Instruction* base = current_->operand(index);
  if (base->is_constant()) return x86::ptr_abs(base->immediate + offset, size_in_bytes);
  return x86::ptr(x86::rbp, static_cast<int32_t>(base->slot->frame_offset + offset), size_in_bytes);
}

x86::Mem Selector::accessed(uint32_t size_in_bytes) const {
  x86::Mem place = base_of(0, current_->immediate, size_in_bytes);
  if (current_->index()) place.setIndex(gp(current_->operand_count - 1).r64(), std::countr_zero(current_->scale));
  return place;
}

bool Selector::feeds_next() const {
  return assignment().is_used_once && allocation_.assignments[current_->next->id].moves.empty();
}

bool Selector::feeds_test_for_zero() const {
  const Instruction* user = current_->next;
  return feeds_next() && user->is(Opcode::Branch) && user->condition <= Condition::NotEqual &&
         user->operand(1)->is_integer(0);
}

// mov t, [x]; cmp t, 7  =>  cmp [x], 7        mov t, [x]; add r, t  =>  add r, [x]
bool Selector::next_can_load(const x86::Mem& place) const {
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
    case Opcode::Hardware: {
      const HardwareOperation operation = operation_of(user);
      return operation.shape == Shape::Plain &&
             operation.instruction == (place.size() == 4 ? Inst::kIdVmovd : Inst::kIdVmovq);
    }
    default: return false;
  }
}

x86::Mem Selector::take_fused_load() {
  const FusedLoad fused = std::exchange(fused_, {});
  expect_fault(fused.load);
  return fused.place;
}

void Selector::emit_load() {
  const Scalar scalar = current_->scalar;
  const x86::Mem place = accessed(size_of(scalar));
  if (next_can_load(place)) {
    fused_ = {current_, place};
    return;
  }
  expect_fault(current_);
  if (is_vector(scalar)) return sse(Inst::kIdMovups, vector_result(), place);
  if (!is_float(scalar)) return extend(result(), place, scalar);
  sse(scalar == Scalar::F32 ? Inst::kIdMovss : Inst::kIdMovsd, float_result(), place);
}

void Selector::emit_store() {
  const uint32_t size = size_of(current_->scalar);
  const x86::Mem place = accessed(size);
  expect_fault(current_);
  if (is_encoded(1)) {
    const int unused_bits = 64 - 8 * static_cast<int>(size);
    as_.mov(place, current_->operand(1)->immediate << unused_bits >> unused_bits);
  } else if (is_vector(current_->scalar)) {
    sse(Inst::kIdMovups, place, vector(1));
  } else if (is_float(current_->scalar)) {
    sse(size == 4 ? Inst::kIdMovss : Inst::kIdMovsd, place, xmm(1));
  } else {
    as_.mov(place, sized(gp(1), size));
  }
}

Register Selector::destination() {
  if (!current_->is(Opcode::Store)) return assignment().operands[0];
  as_.lea(scratch, accessed(0));
  return number::r11;
}

void Selector::copy_or_clear(const x86::Mem& to, const std::optional<x86::Mem>& from, uint32_t size_in_bytes) {
  const bool is_by_words =
      from && size_in_bytes <= tuning::max_bytes_copied_by_words && !holds_vectors(*current_->layout);
  const uint32_t widest = is_by_words ? 8 : 16;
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
  if (size_in_bytes > tuning::max_unrolled_bytes) {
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

void Selector::emit_copy() {
  const std::optional<x86::Mem> from = current_->is(Opcode::Copy) ? std::optional(base_of(1, 0, 0)) : std::nullopt;
  copy_or_clear(base_of(0, 0, 0), from, current_->layout->size);
}

void Selector::emit_atomic() {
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
}

}  // namespace hunch::jit::x64
