#include "jit/arm64/selector.h"

namespace hunch::jit {
namespace {

// No instruction takes more, with its slow path or its literal. A copy's write barrier grows with its size.
size_t bound_size_of(const Instruction* instruction) {
  constexpr size_t simple_bytes = 64;
  constexpr size_t usual_bytes = 256;
  if (instruction->is(Opcode::Copy)) return 2 * usual_bytes + instruction->layout->size / 16;
  if (instruction->is(Opcode::Hardware))
    return simple_bytes + size_t{8} * arm64::operation_of(instruction).choice_count;
  const bool is_simple = instruction->effects() == effect::pure || instruction->is(Opcode::Load) ||
                         instruction->is(Opcode::Phi) || instruction->has_effect(effect::terminates);
  return is_simple ? simple_bytes : usual_bytes;
}

size_t bound_code_size(const Graph& graph, const Allocation& allocation) {
  constexpr size_t prologue_bytes = 512;
  constexpr size_t move_bytes = 40;
  size_t size = prologue_bytes;
  for (const Block* block : graph.blocks) {
    for (const Instruction* instruction : *block) {
      const Assignment& assignment = allocation.assignments[instruction->id];
      size += bound_size_of(instruction) + move_bytes * (assignment.moves.size() + 2 * assignment.vector_saves.size());
    }
    for (const std::span<const Move>& moves : allocation.edge_moves[block->id]) size += move_bytes * (moves.size() + 1);
  }
  return size;
}

}  // namespace

std::unique_ptr<Emitter> make_selector(MacroAssembler& assembler, Graph& graph, const Allocation& allocation,
                                       const Frame& frame) {
  auto& own_assembler = static_cast<arm64::Assembler&>(assembler);
  own_assembler.size_bound = bound_code_size(graph, allocation);
  return std::make_unique<arm64::Selector>(own_assembler, graph.arena, allocation, frame);
}

namespace arm64 {

constexpr int32_t page_size = 4096;

a64::Gp Selector::in_register(size_t index) {
  if (!is_encoded(index)) return gp(index);
  materialize(second_scratch.id(), current_->operand(index));
  return general(second_scratch.id(), is_32_bit(current_->operand(index)->type));
}

// Offsets reach much farther upwards than downwards, so the stack pointer is the better base while it stands still.
Selector::Place Selector::in_frame(int64_t offset) const {
  if (frame_.stack_top_offset != 0 || offset >= -256) return {a64::x29, offset};
  return {a64::sp, offset + frame_.size_in_bytes};
}

a64::Mem Selector::reach(Place place, uint32_t size_in_bytes) {
  if (fits_access(place.offset, size_in_bytes)) return a64::ptr(place.base, static_cast<int32_t>(place.offset));
  assembler_.add_constant(scratch, place.base, place.offset);
  return a64::ptr(scratch);
}

void Selector::transfer_saved_registers(bool saves) {
  int32_t offset = 0;
  for (RegisterSet left = frame_.saved_registers; left != 0; left &= left - 1) {
    const a64::Gp upper = a64::x(first_of(left));
    if ((left & (left - 1)) == 0) {
      as_.emit(saves ? a64::Inst::kIdStr : a64::Inst::kIdLdr, upper, a64::ptr(a64::x29, offset - 8));
      return;
    }
    left &= left - 1;
    offset -= 16;
    as_.emit(saves ? a64::Inst::kIdStp : a64::Inst::kIdLdp, a64::x(first_of(left)), upper, a64::ptr(a64::x29, offset));
  }
}

// Lowers the stack pointer to the scratch register. It touches each page, so that the guard cannot be stepped over.
void Selector::probe_stack(bool has_saved_registers) {
  check_stack_room(has_saved_registers);
  const Label again = as_.newLabel();
  as_.mov(second_scratch, a64::sp);
  as_.bind(again);
  as_.ldr(a64::wzr, a64::ptr(second_scratch));
  as_.sub(second_scratch, second_scratch, page_size);
  as_.cmp(second_scratch, scratch);
  as_.b_hi(again);
  as_.mov(a64::sp, scratch);
}

void Selector::remember_stack_top() {
  const a64::Mem place = reach(in_frame(frame_.stack_top_offset), 8);
  as_.mov(second_scratch, a64::sp);
  as_.str(second_scratch, place);
}

void Selector::enter_frame() {
  const bool is_large = frame_.size_in_bytes >= page_size;
  assembler_.push_frame(is_large ? 0 : frame_.size_in_bytes);
  if (is_large) {
    assembler_.add_constant(scratch, a64::x29, -frame_.size_in_bytes);
    probe_stack(false);
  }
  transfer_saved_registers(true);
  if (frame_.traced_start != frame_.traced_end) {
    // The call's target is not needed any more.
    const a64::Gp start = a64::x(call_target_register);
    assembler_.add_constant(start, a64::x29, frame_.traced_start);
    copy_or_clear(start, std::nullopt, frame_.traced_end - frame_.traced_start);
  }
  if (frame_.stack_top_offset != 0) remember_stack_top();
}

void Selector::leave_frame() {
  transfer_saved_registers(false);
  if (frame_.size_in_bytes != 0) as_.mov(a64::sp, a64::x29);
  as_.ldp(a64::x29, a64::x30, a64::ptr_post(a64::sp, 16));
}

void Selector::emit_stack_allocate() {
  const Label done = as_.newLabel();
  // An absurd size runs into the guard rather than wrapping round.
  assembler_.load_constant(scratch, INT32_MAX);
  as_.cmp(gp(0), scratch);
  as_.csel(scratch, gp(0), scratch, CondCode::kLO);
  as_.add(scratch, scratch, 15);
  as_.and_(result(), scratch, ~uint64_t{15});
  as_.cbz(result(), done);
  as_.mov(scratch, a64::sp);
  as_.sub(scratch, scratch, result());
  probe_stack(true);
  remember_stack_top();
  assembler_.add_constant(scratch, a64::sp, frame_.outgoing_bytes);
  if (current_->immediate != 0) {
    const Label again = as_.newLabel();
    as_.add(result(), scratch, result());
    as_.bind(again);
    as_.stp(a64::xzr, a64::xzr, a64::ptr_pre(result(), -16));
    as_.cmp(result(), scratch);
    as_.b_ne(again);
  }
  as_.mov(result(), scratch);
  as_.bind(done);
}

void Selector::move_if_different(const a64::Gp& to, const a64::Gp& from) {
  if (to.id() != from.id()) as_.mov(to, like(from, to));
}

void Selector::materialize(Register to, const Instruction* value) {
  if (to >= first_float_register && is_vector(value->type)) {
    load_vector(to, value->immediate, value->immediate);
  } else if (to >= first_float_register) {
    if (value->immediate != 0) materialize(second_scratch.id(), value);
    as_.fmov(a64::d(to - first_float_register), value->immediate != 0 ? second_scratch : a64::xzr);
  } else if (value->is(Opcode::SlotAddress)) {
    assembler_.add_constant(a64::x(to), a64::x29, value->slot->frame_offset);
  } else if (value->is_symbolic()) {
    assembler_.load(to, Reference::to_use(value));
  } else {
    assembler_.load_constant(general(to, is_32_bit(value->type)), value->immediate);
  }
}

// The scratch vector may be holding a value, so memory is copied by words.
void Selector::move_whole_vector(const Move& move) {
  const bool is_made = move.from.kind == Storage::Kind::Floating;
  if (!move.to.is_register() && !move.from.is_register()) {
    for (uint32_t word = 0; word < 2; word++) {
      this->move({{move.to.kind, move.to.index + word},
                  is_made ? move.from : Storage{move.from.kind, move.from.index + word}});
    }
  } else if (is_made) {
    materialize(move.to.index, move.from.value);
  } else if (!move.to.is_register()) {
    as_.str(vector(move.from.index, ValueType::V128), reach(in_frame(frame_.offset_of(move.to)), 16));
  } else if (!move.from.is_register()) {
    as_.ldr(vector(move.to.index, ValueType::V128), reach(in_frame(frame_.offset_of(move.from)), 16));
  } else {
    move_vector(move.to.index, move.from.index);
  }
}

void Selector::move(const Move& move) {
  if (move.size_in_bytes > 8) return move_whole_vector(move);
  const auto is_vector = [](Storage storage) { return storage.index >= first_float_register; };
  const auto to_register = [&](Storage storage) {
    return is_vector(storage) ? Operand(a64::d(storage.index - first_float_register)) : Operand(a64::x(storage.index));
  };
  const auto to_memory = [&](Storage storage) {
    return reach(storage.kind == Storage::Kind::Outgoing ? Place{a64::sp, int64_t{8} * storage.index}
                                                         : in_frame(frame_.offset_of(storage)),
                 8);
  };
  if (!move.to.is_register() && !move.from.is_register()) {
    // Reaching a far address takes both scratch registers, and the return address is safe in the frame.
    const Storage link = Storage::in(a64::x30.id());
    this->move({link, move.from});
    this->move({move.to, link});
  } else if (move.from.kind == Storage::Kind::Floating) {
    materialize(move.to.index, move.from.value);
  } else if (!move.to.is_register()) {
    as_.emit(is_vector(move.from) ? a64::Inst::kIdStr_v : a64::Inst::kIdStr, to_register(move.from),
             to_memory(move.to));
  } else if (!move.from.is_register()) {
    as_.emit(is_vector(move.to) ? a64::Inst::kIdLdr_v : a64::Inst::kIdLdr, to_register(move.to), to_memory(move.from));
  } else {
    as_.emit(is_vector(move.to) || is_vector(move.from) ? a64::Inst::kIdFmov_v : a64::Inst::kIdMov,
             to_register(move.to), to_register(move.from));
  }
}

a64::CondCode Selector::compare(Condition condition) {
  using enum a64::CondCode;
  if (is_float(current_->operand(0)->type)) {
    constexpr CondCode codes[] = {kEQ, kNE, kMI, kGE, kGT, kLS, kLT, kPL, kHI, kLE};
    as_.fcmp(vec(0), vec(1));
    return codes[static_cast<int>(condition)];
  }
  const Instruction* right = current_->operand(1);
  if (!is_encoded(1)) return assembler_.compare(condition, gp(0), assignment().operands[1]);
  if (right->is_symbolic()) return assembler_.compare(condition, gp(0), Reference::to_compare(right));
  return assembler_.compare(condition, gp(0), Immediate{right->immediate});
}

// The table is a row of branches.
void Selector::emit_switch(std::span<const CodeLabel> targets) {
  const Label table = as_.newLabel();
  assembler_.jump_if(assembler_.compare(Condition::AboveEqual, gp(0), Immediate{std::ssize(targets) - 1}),
                     targets.back());
  as_.adr(scratch, table);
  as_.add(scratch, scratch, gp(0).x(), a64::lsl(2));
  as_.br(scratch);
  as_.bind(table);
  for (const CodeLabel target : targets.first(targets.size() - 1)) assembler_.jump(target);
}

void Selector::select() {
  using enum Opcode;
  if (std::exchange(absorbed_, nullptr) == current_) return;
  switch (current_->opcode) {
    case Hardware:
    case HardwareWrite: return emit_hardware();
    case StackAllocate: return emit_stack_allocate();
    case BoundsCheck: return jump_if(Condition::AboveEqual, defer_throw());
    case Compare: as_.cset(result(), compare(current_->condition)); return;
    case Select: as_.csel(result(), gp(2), gp(3), compare(current_->condition)); return;

    case Address: return move_if_different(result(), compute_address(result()));
    case Load:
    case Store:
      if (emit_pair()) return;
      return current_->is(Load) ? emit_load() : emit_store();
    case Copy:
    case Clear: return emit_copy();
    case CompareExchange:
    case Exchange:
    case AtomicAdd:
    case Fence: return emit_atomic();
    default:
      if (is_vector_opcode(current_->opcode)) return emit_vector_operation();
      return is_float(current_->type) ? emit_float_operation() : emit_integer_operation();
  }
}

}  // namespace arm64
}  // namespace hunch::jit
