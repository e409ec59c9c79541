#include "jit/x64/selector.h"

#include <algorithm>

namespace hunch::jit {

std::unique_ptr<Emitter> make_selector(MacroAssembler& assembler, Graph& graph, const Allocation& allocation,
                                       const Frame& frame) {
  return std::make_unique<x64::Selector>(static_cast<x64::Assembler&>(assembler), graph.arena, allocation, frame);
}

namespace x64 {
namespace {

constexpr int32_t page_size = 4096;

bool passes_wide_vector(const Instruction* instruction) {
  return instruction && (instruction->is(Opcode::Call) || instruction->is(Opcode::Return)) &&
         std::ranges::count(instruction->operands(), ValueType::V256, &Instruction::type) != 0;
}

}  // namespace

asmjit::Operand Selector::operand(size_t index) {
  const Instruction* value = current_->operand(index);
  if (is_fused(index)) return take_fused_load();
  if (!is_encoded(index)) return uses_float_register(value->type) ? Operand(vector(index)) : Operand(gp(index));
  if (uses_float_register(value->type)) return literal(value->immediate, size_of(value->type));
  return asmjit::Imm(value->immediate);
}

x86::Mem Selector::literal(const LiteralBits& bits, uint32_t size_in_bytes) {
  auto found = std::ranges::find(literals_, bits, &Literal::bits);
  if (found == literals_.end()) found = literals_.insert(found, {as_.newLabel(), bits, 16});
  found->size_in_bytes = std::max(found->size_in_bytes, size_in_bytes);
  return x86::ptr(found->label, 0, size_in_bytes);
}

void Selector::emit_data() {
  for (const JumpTable& table : jump_tables_) {
    as_.align(asmjit::AlignMode::kData, sizeof(int32_t));
    as_.bind(table.label);
    const uint32_t start = as_.offset();
    for (const CodeLabel target : table.targets)
      as_.embedInt32(static_cast<int32_t>(assembler_.offset_of(target) - start));
  }
  // Each literal fills a whole vector, since some are masks for packed instructions.
  for (const Literal& literal : literals_) {
    as_.align(asmjit::AlignMode::kData, literal.size_in_bytes);
    as_.bind(literal.label);
    as_.embed(literal.bits.data(), literal.size_in_bytes);
  }
}

// Lowers the stack pointer to the scratch register. It touches each page, so that the guard cannot be stepped over.
void Selector::probe_stack() {
  check_stack_room(true);
  const Label again = as_.newLabel();
  as_.bind(again);
  as_.test(x86::dword_ptr(x86::rsp), x86::eax);
  as_.sub(x86::rsp, page_size);
  as_.cmp(x86::rsp, scratch);
  as_.ja(again);
  as_.mov(x86::rsp, scratch);
}

void Selector::clear_traced_slots() {
  constexpr int32_t max_bytes_cleared_by_words = 40;
  const int32_t size = frame_.traced_end - frame_.traced_start;
  if (size <= 8 || size > max_bytes_cleared_by_words || !favors_size)
    return copy_or_clear(x86::ptr(x86::rbp, frame_.traced_start), std::nullopt, size);
  // About as short as with vectors, and the Encoder has a short cut for it.
  as_.xor_(scratch.r32(), scratch.r32());
  for (int32_t offset = frame_.traced_start; offset < frame_.traced_end; offset += 8)
    as_.mov(x86::ptr(x86::rbp, offset), scratch);
}

void Selector::enter_frame() {
  if (frame_.is_needless) return;
  assembler_.push_frame(0);
  for (RegisterSet left = frame_.saved_registers; left != 0; left &= left - 1) as_.push(x86::gpq(first_of(left)));
  const int32_t rest = frame_.size_in_bytes - 8 * std::popcount(frame_.saved_registers);
  if (rest >= page_size) {
    as_.lea(scratch, x86::ptr(x86::rsp, -rest));
    probe_stack();
  } else if (rest != 0) {
    as_.sub(x86::rsp, rest);
  }
  clear_traced_slots();
  if (frame_.stack_top_offset != 0) as_.mov(x86::ptr(x86::rbp, frame_.stack_top_offset), x86::rsp);
}

// Other code may use the old SSE encodings, which are slow while the upper halves of the registers are in use.
void Selector::prepare_for_call() {
  if (allocation_.has_wide_vectors && !passes_wide_vector(current_)) as_.vzeroupper();
}

void Selector::leave_frame() {
  prepare_for_call();
  if (frame_.is_needless) return;
  int32_t offset = 0;
  for (RegisterSet left = frame_.saved_registers; left != 0; left &= left - 1) {
    as_.mov(x86::gpq(first_of(left)), x86::ptr(x86::rbp, offset -= 8));
  }
  if (frame_.size_in_bytes == 0) {
    as_.pop(x86::rbp);
  } else {
    as_.leave();
  }
}

void Selector::emit_stack_allocate() {
  const Label done = as_.newLabel();
  // An absurd size runs into the guard rather than wrapping round.
  as_.mov(scratch, INT32_MAX);
  as_.cmp(gp(0), scratch);
  as_.cmovb(scratch, gp(0));
  as_.lea(result(), x86::ptr(scratch, 15));
  as_.and_(result(), -16);
  as_.jz(done);
  as_.mov(scratch, x86::rsp);
  as_.sub(scratch, result());
  probe_stack();
  as_.mov(x86::ptr(x86::rbp, frame_.stack_top_offset), x86::rsp);
  if (current_->immediate != 0) {
    const Instruction* size = current_->operand(0);
    const int32_t step =
        size->is_integer() && fits_int32(size->immediate) && size->immediate > 0 && size->immediate % 64 == 0 ? 64 : 16;
    const Label again = as_.newLabel();
    sse(x86::Inst::kIdXorps, float_scratch, float_scratch);
    as_.bind(again);
    as_.sub(result(), step);
    for (int32_t offset = 0; offset < step; offset += 16)
      sse(x86::Inst::kIdMovups, x86::ptr(x86::rsp, result(), 0, frame_.outgoing_bytes + offset), float_scratch);
    as_.jnz(again);
  }
  as_.lea(result(), x86::ptr(x86::rsp, frame_.outgoing_bytes));
  as_.bind(done);
}

x86::Mem Selector::memory_of(Storage location) const {
  if (location.kind == Storage::Kind::Outgoing)
    return x86::qword_ptr(x86::rsp, static_cast<int32_t>(8 * location.index));
  return x86::qword_ptr(x86::rbp, frame_.offset_of(location));
}

void Selector::move_if_different(const x86::Gp& to, const x86::Gp& from) {
  if (to.id() != from.id()) as_.mov(to, sized(from, to.size()));
}

void Selector::move_if_different(const x86::Xmm& to, const x86::Xmm& from) {
  if (to != from) sse(x86::Inst::kIdMovaps, to, from);
}

void Selector::materialize(Register to, const Instruction* value) {
  if (to >= first_float_register) {
    const x86::Xmm target = x86::xmm(to - first_float_register);
    if (value->immediate == 0) {
      sse(x86::Inst::kIdXorps, target, target);
    } else if (is_vector(value->type) && value->immediate == -1) {
      const x86::Vec whole = vector(to, size_of(value->type));
      as_.vpcmpeqd(whole, whole, whole);
    } else if (is_vector(value->type)) {
      as_.vpbroadcastq(vector(to, size_of(value->type)), literal(value->immediate, 8));
    } else {
      sse(x86::Inst::kIdMovsd, target, literal(value->immediate, 8));
    }
  } else if (value->is(Opcode::SlotAddress)) {
    as_.lea(x86::gpq(to), x86::ptr(x86::rbp, value->slot->frame_offset));
  } else if (value->is_symbolic()) {
    assembler_.load(to, Reference::to_use(value));
  } else {
    assembler_.load(to, Immediate{is_32_bit(value->type) ? static_cast<uint32_t>(value->immediate) : value->immediate});
  }
}

// The scratch vector may be holding a value, so memory is copied by words.
void Selector::move_vector(const Move& move) {
  const auto to_operand = [&](Storage location) -> Operand {
    if (location.is_register()) return vector(location.index, move.size_in_bytes);
    return x86::ptr(x86::rbp, frame_.offset_of(location), move.size_in_bytes);
  };
  if (move.to.is_register() && move.from.kind == Storage::Kind::Floating)
    return materialize(move.to.index, move.from.value);
  if (move.to.is_register() || move.from.is_register()) {
    as_.emit(x86::Inst::kIdVmovups, to_operand(move.to), to_operand(move.from));
    return;
  }
  for (uint32_t word = 0; word < move.size_in_bytes / 8; word++) {
    if (move.from.kind == Storage::Kind::Floating) {
      as_.mov(scratch, move.from.value->immediate);
    } else {
      as_.mov(scratch, memory_of({move.from.kind, move.from.index + word}));
    }
    as_.mov(memory_of({move.to.kind, move.to.index + word}), scratch);
  }
}

void Selector::move(const Move& move) {
  if (move.size_in_bytes > 8) return move_vector(move);
  const auto to_operand = [&](Storage location) -> Operand {
    if (!location.is_register()) return memory_of(location);
    if (location.index >= first_float_register) return x86::xmm(location.index - first_float_register);
    return x86::gpq(location.index);
  };
  if (!move.to.is_register() && !move.from.is_register()) {
    this->move({Storage::in(number::r11), move.from});
    return this->move({move.to, Storage::in(number::r11)});
  }
  if (move.from.kind == Storage::Kind::Floating) return materialize(move.to.index, move.from.value);
  const Operand to = to_operand(move.to);
  const Operand from = to_operand(move.from);
  const int float_sides = (x86::Reg::isXmm(to) ? 1 : 0) + (x86::Reg::isXmm(from) ? 1 : 0);
  if (float_sides == 0) return as_.mov(to, from);
  sse(float_sides == 1 ? x86::Inst::kIdMovq : x86::Inst::kIdMovaps, to, from);
}

x86::CondCode Selector::compare(Condition condition) {
  using enum x86::CondCode;
  const ValueType type = current_->operand(0)->type;
  if (const std::optional<x86::CondCode> flag = std::exchange(flag_for_branch_, std::nullopt))
    return condition == Condition::NotEqual ? *flag : x86::negateCond(*flag);
  if (!is_float(type)) {
    if (current_->operand(1)->is_integer(0) && !is_fused(0)) {
      as_.test(gp(0), gp(0));
    } else {
      as_.emit(x86::Inst::kIdCmp, operand(0), operand(1));
      if (is_encoded(1) && current_->operand(1)->is_symbolic())
        assembler_.note(Reference::to_compare(current_->operand(1)));
    }
    return code_of(condition);
  }
  // NaN compares as below and equal, so ordered tests must ask "above" and unordered ones "below".
  constexpr x86::CondCode codes[] = {kE, kNE, kA, kAE, kA, kAE, kB, kBE, kB, kBE};
  const bool swaps = condition == Condition::Less || condition == Condition::LessEqual ||
                     condition == Condition::Above || condition == Condition::AboveEqual;
  sse(type == ValueType::F32 ? x86::Inst::kIdUcomiss : x86::Inst::kIdUcomisd, xmm(swaps ? 1 : 0), xmm(swaps ? 0 : 1));
  return codes[static_cast<int>(condition)];
}

void Selector::jump_if(Condition condition, CodeLabel target) {
  const x86::CondCode code = compare(condition);
  const bool is_float_equality = is_float(current_->operand(0)->type) && condition <= Condition::NotEqual;
  if (!is_float_equality) return assembler_.jump_if(code, target);
  const CodeLabel skip = assembler_.new_label();
  assembler_.jump_if(x86::CondCode::kP, condition == Condition::Equal ? skip : target);
  assembler_.jump_if(code, target);
  assembler_.bind(skip);
}

void Selector::emit_bounds_check() {
  const bool swaps = is_encoded(0);
  as_.emit(x86::Inst::kIdCmp, operand(swaps ? 1 : 0), operand(swaps ? 0 : 1));
  assembler_.jump_if(swaps ? x86::CondCode::kBE : x86::CondCode::kAE, defer_throw());
}

// The table holds each target's distance from the table. `demands_of_selected` keeps r10 free.
void Selector::emit_switch(std::span<const CodeLabel> targets) {
  const Label table = as_.newLabel();
  as_.cmp(gp(0), targets.size() - 1);
  assembler_.jump_if(x86::CondCode::kAE, targets.back());
  as_.lea(scratch, x86::ptr(table));
  as_.movsxd(x86::r10, x86::dword_ptr(scratch, gp(0).r64(), 2));
  as_.add(scratch, x86::r10);
  as_.jmp(scratch);
  jump_tables_.push_back({table, {targets.begin(), targets.end() - 1}});
}

void Selector::select() {
  using enum Opcode;
  switch (current_->opcode) {
    case StackAllocate: return emit_stack_allocate();
    case BoundsCheck: return emit_bounds_check();
    case Compare: return emit_compare();
    case Select: return emit_select();
    case FloatToInt: return current_->has(Flag::Unsigned) ? emit_float_to_unsigned() : emit_float_to_signed();

    case Hardware:
    case HardwareRead:
    case HardwareWrite: return emit_hardware();

    case Address: as_.lea(result(), accessed(0)); return;
    case Load: return emit_load();
    case Store: return emit_store();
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

}  // namespace x64
}  // namespace hunch::jit
