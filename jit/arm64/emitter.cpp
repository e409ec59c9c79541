#include "jit/arm64/emitter.h"

namespace hunch::jit {

std::unique_ptr<MacroAssembler> make_macro_assembler(const Allocation& allocation, const Frame& frame,
                                                     EmitOptions options) {
  return std::make_unique<arm64::Emitter>(allocation, frame, options);
}

namespace arm64 {
namespace {

constexpr int32_t page_size = 4096;

bool fits_add_immediate(int64_t amount) { return amount > -4096 && amount < 4096; }

// An upper bound: no instruction takes this many bytes with its slow path, nor any move or edge.
size_t bound_code_size(const Allocation& allocation) {
  constexpr size_t instruction_bytes = 256;
  constexpr size_t move_bytes = 40;
  size_t size = 0;
  for (const Assignment& assignment : allocation.assignments)
    size += instruction_bytes + move_bytes * assignment.moves.size();
  for (const auto& edges : allocation.edge_moves) {
    for (const std::span<const Move>& moves : edges) size += move_bytes * (moves.size() + 1);
  }
  return size;
}

}  // namespace

Emitter::Emitter(const Allocation& allocation, const Frame& frame, EmitOptions options)
    : EmitterBase(allocation, frame, options), needs_far_branches_(bound_code_size(allocation) >= 1 << 20) {
  if (!options.lists) return;
  logger_.emplace();
  logger_->setIndentation(asmjit::FormatIndentationGroup::kCode, 2);
  logger_->setFlags(asmjit::FormatFlags::kHexImms | asmjit::FormatFlags::kMachineCode);
  buffer_.holder.setLogger(&*logger_);
}

CodeLabel Emitter::new_label() { return static_cast<CodeLabel>(as_.newLabel().id()); }
void Emitter::bind(CodeLabel label) { as_.bind(to_label(label)); }
uint32_t Emitter::offset_of(CodeLabel label) const { return buffer_.holder.labelOffset(to_label(label)); }
void Emitter::jump(CodeLabel target) { as_.b(to_label(target)); }
void Emitter::align_loop() { as_.align(asmjit::AlignMode::kCode, 16); }

void Emitter::begin(const Instruction* instruction) {
  current_ = instruction;
  if (logger_) logger_->log(annotation_of(instruction).c_str());
}

void Emitter::expect_fault() {
  if (current_->has(Flag::ChecksNull)) record_site(as_.offset() + 1);
}

EmittedCode Emitter::finish() {
  emit_slow_paths();
  // The last return address must lie inside the code.
  as_.brk(0);
  return {buffer_.bytes(), std::move(sites_), std::move(relocations_),
          logger_ ? std::string(logger_->data(), logger_->dataSize()) : std::string()};
}

// Starts from all zeros or all ones, whichever leaves fewer halfwords to set.
void Emitter::load_constant(const a64::Gp& to, int64_t value) {
  const int halfwords = to.isGpW() ? 2 : 4;
  const auto halfword = [&](int index) { return static_cast<uint16_t>(value >> (16 * index)); };
  int surplus_of_ones = 0;
  for (int i = 0; i < halfwords; i++) surplus_of_ones += halfword(i) == 0xFFFF ? 1 : halfword(i) == 0 ? -1 : 0;
  const uint16_t background = surplus_of_ones > 0 ? 0xFFFF : 0;
  int index = 0;
  while (index < halfwords - 1 && halfword(index) == background) index++;
  if (halfword(index) == background) index = 0;
  as_.emit(background == 0 ? a64::Inst::kIdMovz : a64::Inst::kIdMovn, to, asmjit::Imm(halfword(index) ^ background),
           asmjit::Imm(a64::lsl(16 * index)));
  while (++index < halfwords) {
    if (halfword(index) != background) as_.movk(to, halfword(index), a64::lsl(16 * index));
  }
}

// `relocate` rewrites the halfwords, so none may be left out.
void Emitter::load_reference(const a64::Gp& to, const Reference& reference) {
  if (!notes_relocations_) return load_constant(to.x(), reference.value());
  record_relocation(as_.offset(), reference);
  const auto halfword = [&](int index) { return static_cast<uint16_t>(reference.value() >> (16 * index)); };
  as_.movz(to.x(), halfword(0));
  for (int index = 1; index < (reference.is_wide() ? 4 : 2); index++)
    as_.movk(to.x(), halfword(index), a64::lsl(16 * index));
}

void Emitter::compare_with_reference(const a64::Gp& left, const Reference& right) {
  load_reference(second_scratch, right);
  as_.cmp(left, like(second_scratch, left));
}

void Emitter::add_constant(const a64::Gp& to, const a64::Gp& from, int64_t amount) {
  if (fits_add_immediate(amount)) {
    as_.emit(amount < 0 ? a64::Inst::kIdSub : a64::Inst::kIdAdd, to, from, asmjit::Imm(std::abs(amount)));
    return;
  }
  load_constant(like(second_scratch, to), amount);
  as_.add(to, from, like(second_scratch, to));
}

void Emitter::compare_with_constant(const a64::Gp& left, int64_t right) {
  if (fits_add_immediate(right)) {
    as_.emit(right < 0 ? a64::Inst::kIdCmn : a64::Inst::kIdCmp, left, asmjit::Imm(std::abs(right)));
    return;
  }
  load_constant(like(second_scratch, left), right);
  as_.cmp(left, like(second_scratch, left));
}

a64::Gp Emitter::in_register(size_t index) {
  if (!is_encoded(index)) return gp(index);
  materialize(second_scratch.id(), current_->operand(index));
  return general(second_scratch.id(), is_32_bit(current_->operand(index)->type));
}

// Offsets reach much farther upwards than downwards, so the stack pointer is the better base while it stands still.
Emitter::Place Emitter::in_frame(int64_t offset) const {
  if (frame_.stack_top_offset != 0 || offset >= -256) return {a64::x29, offset};
  return {a64::sp, offset + frame_.size_in_bytes};
}

a64::Mem Emitter::reach(Place place, uint32_t size_in_bytes) {
  const bool fits_scaled =
      place.offset >= 0 && place.offset % size_in_bytes == 0 && place.offset / size_in_bytes < 4096;
  if (fits_scaled || (place.offset >= -256 && place.offset < 256))
    return a64::ptr(place.base, static_cast<int32_t>(place.offset));
  add_constant(scratch, place.base, place.offset);
  return a64::ptr(scratch);
}

void Emitter::transfer_saved_registers(bool saves) {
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

// Touches each page on the way down, so that the stack's guard cannot be stepped over.
void Emitter::lower_stack_to(const a64::Gp& new_top, bool has_saved_registers) {
  as_.ldr(second_scratch, HUNCH_THREAD_WORD(stack_floor));
  as_.cmp(new_top, second_scratch);
  jump_if(CondCode::kLO, defer([=, this] {
            // The helper is entered in this method's place, so it throws from the caller.
            if (has_saved_registers) transfer_saved_registers(false);
            as_.mov(a64::sp, a64::x29);
            as_.ldp(a64::x29, a64::x30, a64::ptr_post(a64::sp, 16));
            as_.movz(second_scratch.w(), static_cast<uint32_t>(vm::Helper::StackOverflow));
            as_.ldr(scratch, HUNCH_THREAD_WORD(stack.runtime_stub));
            as_.br(scratch);
          }));
  const Label again = as_.newLabel();
  as_.mov(second_scratch, a64::sp);
  as_.bind(again);
  as_.ldr(a64::wzr, a64::ptr(second_scratch));
  as_.sub(second_scratch, second_scratch, page_size);
  as_.cmp(second_scratch, new_top);
  as_.b_hi(again);
  as_.mov(a64::sp, new_top);
}

void Emitter::remember_stack_top() {
  const a64::Mem place = reach(in_frame(frame_.stack_top_offset), 8);
  as_.mov(second_scratch, a64::sp);
  as_.str(second_scratch, place);
}

void Emitter::enter_frame() {
  as_.stp(a64::x29, a64::x30, a64::ptr_pre(a64::sp, -16));
  as_.mov(a64::x29, a64::sp);
  if (frame_.size_in_bytes >= page_size) {
    add_constant(scratch, a64::x29, -frame_.size_in_bytes);
    lower_stack_to(scratch, false);
  } else if (frame_.size_in_bytes != 0) {
    as_.sub(a64::sp, a64::sp, frame_.size_in_bytes);
  }
  transfer_saved_registers(true);
  if (frame_.traced_start != frame_.traced_end) {
    // The call's target is not needed any more.
    const a64::Gp start = a64::x(call_target_register);
    add_constant(start, a64::x29, frame_.traced_start);
    copy_or_clear(start, std::nullopt, frame_.traced_end - frame_.traced_start);
  }
  if (frame_.stack_top_offset != 0) remember_stack_top();
}

void Emitter::leave_frame() {
  transfer_saved_registers(false);
  if (frame_.size_in_bytes != 0) as_.mov(a64::sp, a64::x29);
  as_.ldp(a64::x29, a64::x30, a64::ptr_post(a64::sp, 16));
}

// The unwinder has set only the frame pointer and the callee-saved registers.
void Emitter::emit_landing() {
  if (frame_.stack_top_offset != 0) {
    as_.ldr(scratch, reach(in_frame(frame_.stack_top_offset), 8));
  } else {
    add_constant(scratch, a64::x29, -frame_.size_in_bytes);
  }
  as_.mov(a64::sp, scratch);
  as_.ldr(result(), HUNCH_THREAD_WORD(pending_exception));
  as_.str(a64::xzr, HUNCH_THREAD_WORD(pending_exception));
}

void Emitter::emit_stack_allocate() {
  const Label done = as_.newLabel();
  // An absurd size runs into the guard rather than wrapping round.
  load_constant(scratch, INT32_MAX);
  as_.cmp(gp(0), scratch);
  as_.csel(scratch, gp(0), scratch, CondCode::kLO);
  as_.add(scratch, scratch, 15);
  as_.and_(result(), scratch, ~uint64_t{15});
  as_.cbz(result(), done);
  as_.mov(scratch, a64::sp);
  as_.sub(scratch, scratch, result());
  lower_stack_to(scratch, true);
  remember_stack_top();
  add_constant(scratch, a64::sp, frame_.outgoing_bytes);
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

void Emitter::move_if_different(const a64::Gp& to, const a64::Gp& from) {
  if (to.id() != from.id()) as_.mov(to, like(from, to));
}

void Emitter::materialize(Register to, const Instruction* value) {
  if (to >= first_float_register && is_vector(value->type)) {
    load_vector(to, value->immediate, value->immediate);
  } else if (to >= first_float_register) {
    if (value->immediate != 0) materialize(second_scratch.id(), value);
    as_.fmov(a64::d(to - first_float_register), value->immediate != 0 ? second_scratch : a64::xzr);
  } else if (value->is(Opcode::SlotAddress)) {
    add_constant(a64::x(to), a64::x29, value->slot->frame_offset);
  } else if (value->is_symbolic()) {
    load_reference(a64::x(to), Reference::to_use(value));
  } else {
    load_constant(general(to, is_32_bit(value->type)), value->immediate);
  }
}

// The scratch vector may be holding a value, so memory is copied by words.
void Emitter::move_whole_vector(const Move& move) {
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

void Emitter::move(const Move& move) {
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

a64::CondCode Emitter::compare(Condition condition) {
  using enum a64::CondCode;
  if (is_float(current_->operand(0)->type)) {
    constexpr CondCode codes[] = {kEQ, kNE, kMI, kGE, kGT, kLS, kLT, kPL, kHI, kLE};
    as_.fcmp(vec(0), vec(1));
    return codes[static_cast<int>(condition)];
  }
  constexpr CondCode codes[] = {kEQ, kNE, kLT, kGE, kGT, kLE, kLO, kHS, kHI, kLS};
  if (is_encoded(1) && current_->operand(1)->is_symbolic()) {
    compare_with_reference(gp(0), Reference::to_compare(current_->operand(1)));
  } else if (is_encoded(1)) {
    compare_with_constant(gp(0), current_->operand(1)->immediate);
  } else {
    as_.cmp(gp(0), gp(1));
  }
  return codes[static_cast<int>(condition)];
}

void Emitter::jump_if(CondCode code, const Label& target) {
  if (!needs_far_branches_) {
    as_.b(code, target);
    return;
  }
  const Label skip = as_.newLabel();
  as_.b(a64::negateCond(code), skip);
  as_.b(target);
  as_.bind(skip);
}

void Emitter::jump_if_zero(const a64::Gp& value, bool is_zero, const Label& target) {
  if (!needs_far_branches_) {
    as_.emit(is_zero ? a64::Inst::kIdCbz : a64::Inst::kIdCbnz, value, target);
    return;
  }
  as_.cmp(value, 0);
  jump_if(is_zero ? CondCode::kEQ : CondCode::kNE, target);
}

void Emitter::jump_if(Condition condition, const Label& target) {
  if (condition <= Condition::NotEqual && current_->operand(1)->is_integer(0)) {
    return jump_if_zero(gp(0), condition == Condition::Equal, target);
  }
  jump_if(compare(condition), target);
}

void Emitter::branch(const Instruction* branch, bool outcome, CodeLabel target) {
  begin(branch);
  jump_if(outcome ? branch->condition : negate(branch->condition, branch->operand(0)->type), to_label(target));
}

// The table is a row of branches.
void Emitter::dispatch(const Instruction* switch_instruction, std::span<const CodeLabel> targets) {
  begin(switch_instruction);
  const Label table = as_.newLabel();
  compare_with_constant(gp(0), std::ssize(targets) - 1);
  jump_if(CondCode::kHS, to_label(targets.back()));
  as_.adr(scratch, table);
  as_.add(scratch, scratch, gp(0).x(), a64::lsl(2));
  as_.br(scratch);
  as_.bind(table);
  for (const CodeLabel target : targets.first(targets.size() - 1)) jump(target);
}

void Emitter::emit(const Instruction* instruction) {
  using enum Opcode;
  begin(instruction);
  switch (instruction->opcode) {
    case Parameter:
    case Phi:
    case CallResult:
    case KeepAlive: return;
    case Catch: return emit_landing();
    case UnwindTarget: as_.ldr(result(), HUNCH_THREAD_WORD(stack.unwind_target)); return;
    case FramePointer: as_.mov(result(), a64::x29); return;
    case CurrentThread: as_.mov(result(), a64::x28); return;
    case StackAllocate: return emit_stack_allocate();
    case Return:
      leave_frame();
      as_.ret(a64::x30);
      return;
    case Unreachable: as_.brk(0); return;

    case Compare: as_.cset(result(), compare(instruction->condition)); return;
    case Select: as_.csel(result(), gp(2), gp(3), compare(instruction->condition)); return;

    case Address: return move_if_different(result(), compute_address(result()));
    case TypeOf:
    case Length:
    case Load: return emit_load();
    case Store: return emit_store();
    case Copy:
    case Clear: return emit_copy();
    case CompareExchange:
    case Exchange:
    case AtomicAdd:
    case Fence: return emit_atomic();
    case ThreadStatic: return emit_thread_static();

    case NullCheck:
    case BoundsCheck:
    case ThrowIf: return emit_check();
    case NewObject: return emit_new_object();
    case NewVector: return emit_new_vector();
    case TryCast: return emit_try_cast();
    case CheckCast: return emit_check_cast();
    case CheckUnbox: return emit_check_unbox();
    case CheckStore: return emit_check_store();
    case FindTarget: return emit_find_target();

    case InitializeClass:
    case Poll: return emit_conditional_helper();
    case Count:
    case CountMiss:
    case CountCall: return emit_count();
    case Call: return emit_call();
    case CallRuntime: return emit_runtime_call();
    default:
      if (is_vector_opcode(instruction->opcode)) return emit_vector_operation();
      return is_float(instruction->type) ? emit_float_operation() : emit_integer_operation();
  }
}

}  // namespace arm64
}  // namespace hunch::jit
