#include "jit/x64/emitter.h"

#include <algorithm>

namespace hunch::jit {

std::unique_ptr<MacroAssembler> make_macro_assembler(const Allocation& allocation, const Frame& frame,
                                                     EmitOptions options) {
  return std::make_unique<x64::Emitter>(allocation, frame, options);
}

namespace x64 {
namespace {

constexpr int32_t page_size = 4096;

}  // namespace

Emitter::Emitter(const Allocation& allocation, const Frame& frame, EmitOptions options)
    : EmitterBase(allocation, frame, options) {
  if (!options.lists) return;
  logger_.emplace();
  logger_->setIndentation(asmjit::FormatIndentationGroup::kCode, 2);
  logger_->setFlags(asmjit::FormatFlags::kHexImms);
  buffer_.holder.setLogger(&*logger_);
}

CodeLabel Emitter::new_label() { return static_cast<CodeLabel>(as_.newLabel().id()); }
void Emitter::bind(CodeLabel label) { as_.bind(to_label(label)); }
uint32_t Emitter::offset_of(CodeLabel label) const { return buffer_.holder.labelOffset(to_label(label)); }
void Emitter::jump(CodeLabel target) { as_.jmp(to_label(target)); }
void Emitter::align_loop() { as_.align(asmjit::AlignMode::kCode, 64); }

x86::Gp Emitter::sized(const x86::Gp& whole, uint32_t size_in_bytes) {
  switch (size_in_bytes) {
    case 1: return whole.r8();
    case 2: return whole.r16();
    case 4: return whole.r32();
    default: return whole.r64();
  }
}

asmjit::Operand Emitter::operand(size_t index) {
  const Instruction* value = current_->operand(index);
  if (is_fused(index)) return take_fused_load();
  if (!is_encoded(index)) return uses_float_register(value->type) ? Operand(vector(index)) : Operand(gp(index));
  if (uses_float_register(value->type)) return literal(value->immediate, size_of(value->type));
  return asmjit::Imm(value->immediate);
}

void Emitter::describe(const Instruction* value) {
  if (logger_) logger_->log(annotation_of(value).c_str());
}

x86::Mem Emitter::literal(const LiteralBits& bits, uint32_t size_in_bytes) {
  auto found = std::ranges::find(literals_, bits, &Literal::bits);
  if (found == literals_.end()) found = literals_.insert(found, {as_.newLabel(), bits, 16});
  found->size_in_bytes = std::max(found->size_in_bytes, size_in_bytes);
  return x86::ptr(found->label, 0, size_in_bytes);
}

void Emitter::expect_fault() {
  if (current_->has(Flag::ChecksNull) || current_->is(Opcode::NullCheck)) record_site(as_.offset() + 1);
}

EmittedCode Emitter::finish() {
  emit_slow_paths();
  // The last return address must lie inside the code.
  as_.int3();
  for (const JumpTable& table : jump_tables_) {
    as_.align(asmjit::AlignMode::kData, sizeof(int32_t));
    as_.bind(table.label);
    for (const CodeLabel target : table.targets)
      as_.embedInt32(static_cast<int32_t>(offset_of(target) - buffer_.holder.labelOffset(table.label)));
  }
  // Each literal fills a whole vector, since some are masks for packed instructions.
  for (const Literal& literal : literals_) {
    as_.align(asmjit::AlignMode::kData, literal.size_in_bytes);
    as_.bind(literal.label);
    as_.embed(literal.bits.data(), literal.size_in_bytes);
  }
  return {buffer_.bytes(), std::move(sites_), std::move(relocations_),
          logger_ ? std::string(logger_->data(), logger_->dataSize()) : std::string()};
}

// Touches each page on the way down, so that the stack's guard cannot be stepped over.
void Emitter::probe_stack(const x86::Gp& new_top) {
  as_.cmp(new_top, HUNCH_THREAD_FIELD(stack_floor));
  as_.jb(defer([this] {
    // The helper is entered in this method's place, so it throws from the caller.
    leave_frame();
    as_.mov(scratch.r32(), static_cast<uint32_t>(vm::Helper::StackOverflow));
    as_.jmp(HUNCH_THREAD_FIELD(stack.runtime_stub));
  }));
  const Label again = as_.newLabel();
  as_.bind(again);
  as_.test(x86::dword_ptr(x86::rsp), x86::eax);
  as_.sub(x86::rsp, page_size);
  as_.cmp(x86::rsp, new_top);
  as_.ja(again);
  as_.mov(x86::rsp, new_top);
}

void Emitter::enter_frame() {
  as_.push(x86::rbp);
  as_.mov(x86::rbp, x86::rsp);
  for (RegisterSet left = frame_.saved_registers; left != 0; left &= left - 1) as_.push(x86::gpq(first_of(left)));
  const int32_t rest = frame_.size_in_bytes - 8 * std::popcount(frame_.saved_registers);
  if (rest >= page_size) {
    as_.lea(scratch, x86::ptr(x86::rsp, -rest));
    probe_stack(scratch);
  } else if (rest != 0) {
    as_.sub(x86::rsp, rest);
  }
  copy_or_clear(x86::ptr(x86::rbp, frame_.traced_start), std::nullopt, frame_.traced_end - frame_.traced_start);
  if (frame_.stack_top_offset != 0) as_.mov(x86::ptr(x86::rbp, frame_.stack_top_offset), x86::rsp);
}

void Emitter::clear_upper_halves() {
  if (allocation_.has_wide_vectors) as_.vzeroupper();
}

void Emitter::leave_frame() {
  clear_upper_halves();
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

// The unwinder has set only the frame pointer and the callee-saved registers.
void Emitter::emit_landing() {
  if (frame_.stack_top_offset != 0) {
    as_.mov(x86::rsp, x86::ptr(x86::rbp, frame_.stack_top_offset));
  } else {
    as_.lea(x86::rsp, x86::ptr(x86::rbp, -frame_.size_in_bytes));
  }
  as_.mov(result(), HUNCH_THREAD_FIELD(pending_exception));
  as_.mov(HUNCH_THREAD_FIELD(pending_exception), 0);
}

void Emitter::emit_stack_allocate() {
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
  probe_stack(scratch);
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

x86::Mem Emitter::memory_of(Storage location) const {
  if (location.kind == Storage::Kind::Outgoing)
    return x86::qword_ptr(x86::rsp, static_cast<int32_t>(8 * location.index));
  return x86::qword_ptr(x86::rbp, frame_.offset_of(location));
}

void Emitter::move_if_different(const x86::Gp& to, const x86::Gp& from) {
  if (to.id() != from.id()) as_.mov(to, sized(from, to.size()));
}

void Emitter::move_if_different(const x86::Xmm& to, const x86::Xmm& from) {
  if (to != from) sse(x86::Inst::kIdMovaps, to, from);
}

void Emitter::note(const Reference& reference, uint32_t trailing_bytes) {
  record_relocation(as_.offset() - trailing_bytes - (reference.is_wide() ? 8 : 4), reference);
}

void Emitter::load_reference(const x86::Gp& to, const Reference& reference) {
  if (reference.is_wide()) {
    as_.movabs(to.r64(), asmjit::Imm(reference.value()));
  } else {
    as_.mov(to.r32(), reference.value());
  }
  note(reference);
}

void Emitter::materialize(Register to, const Instruction* value) {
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
    load_reference(x86::gpq(to), Reference::to_use(value));
  } else if (value->immediate == 0) {
    as_.xor_(x86::gpd(to), x86::gpd(to));
  } else if (is_32_bit(value->type) || static_cast<uint64_t>(value->immediate) <= UINT32_MAX) {
    as_.mov(x86::gpd(to), static_cast<uint32_t>(value->immediate));
  } else {
    as_.mov(x86::gpq(to), value->immediate);
  }
}

// The scratch vector may be holding a value, so memory is copied by words.
void Emitter::move_vector(const Move& move) {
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

void Emitter::move(const Move& move) {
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
  constexpr InstId by_float_sides[] = {x86::Inst::kIdMov, x86::Inst::kIdMovq, x86::Inst::kIdMovaps};
  sse(by_float_sides[float_sides], to, from);
}

x86::CondCode Emitter::compare(Condition condition) {
  using enum x86::CondCode;
  const ValueType type = current_->operand(0)->type;
  if (const std::optional<x86::CondCode> flag = std::exchange(flag_for_branch_, std::nullopt))
    return condition == Condition::NotEqual ? *flag : x86::negateCond(*flag);
  if (!is_float(type)) {
    constexpr x86::CondCode codes[] = {kE, kNE, kL, kGE, kG, kLE, kB, kAE, kA, kBE};
    if (current_->operand(1)->is_integer(0) && !is_fused(0)) {
      as_.test(gp(0), gp(0));
    } else {
      as_.emit(x86::Inst::kIdCmp, operand(0), operand(1));
      if (is_encoded(1) && current_->operand(1)->is_symbolic()) note(Reference::to_compare(current_->operand(1)));
    }
    return codes[static_cast<int>(condition)];
  }
  // NaN compares as below and equal, so ordered tests must ask "above" and unordered ones "below".
  constexpr x86::CondCode codes[] = {kE, kNE, kA, kAE, kA, kAE, kB, kBE, kB, kBE};
  const bool swaps = condition == Condition::Less || condition == Condition::LessEqual ||
                     condition == Condition::Above || condition == Condition::AboveEqual;
  sse(type == ValueType::F32 ? x86::Inst::kIdUcomiss : x86::Inst::kIdUcomisd, xmm(swaps ? 1 : 0), xmm(swaps ? 0 : 1));
  return codes[static_cast<int>(condition)];
}

void Emitter::jump_if(Condition condition, const Label& target) {
  const x86::CondCode code = compare(condition);
  const bool is_float_equality = is_float(current_->operand(0)->type) && condition <= Condition::NotEqual;
  if (!is_float_equality) {
    as_.j(code, target);
    return;
  }
  const Label skip = as_.newLabel();
  as_.jp(condition == Condition::Equal ? skip : target);
  as_.j(code, target);
  as_.bind(skip);
}

void Emitter::branch(const Instruction* branch, bool outcome, CodeLabel target) {
  describe(current_ = branch);
  jump_if(outcome ? branch->condition : negate(branch->condition, branch->operand(0)->type), to_label(target));
}

// The table holds each target's distance from the table. `demands_of` keeps r10 free.
void Emitter::dispatch(const Instruction* switch_instruction, std::span<const CodeLabel> targets) {
  describe(current_ = switch_instruction);
  const Label table = as_.newLabel();
  as_.cmp(gp(0), targets.size() - 1);
  as_.jae(to_label(targets.back()));
  as_.lea(scratch, x86::ptr(table));
  as_.movsxd(x86::r10, x86::dword_ptr(scratch, gp(0).r64(), 2));
  as_.add(scratch, x86::r10);
  as_.jmp(scratch);
  jump_tables_.push_back({table, {targets.begin(), targets.end() - 1}});
}

void Emitter::emit(const Instruction* instruction) {
  using enum Opcode;
  describe(current_ = instruction);
  switch (instruction->opcode) {
    case Parameter:
    case Phi:
    case CallResult:
    case KeepAlive: return;
    case Catch: return emit_landing();
    case UnwindTarget: as_.mov(result(), HUNCH_THREAD_FIELD(stack.unwind_target)); return;
    case FramePointer: as_.mov(result(), x86::rbp); return;
    case CurrentThread: as_.mov(result(), x86::r15); return;
    case StackAllocate: return emit_stack_allocate();
    case Return:
      leave_frame();
      as_.ret();
      return;
    case Unreachable: as_.int3(); return;

    case Compare: return emit_compare();
    case Select: return emit_select();
    case FloatToInt: return instruction->has(Flag::Unsigned) ? emit_float_to_unsigned() : emit_float_to_signed();

    case Hardware:
    case HardwareRead:
    case HardwareWrite: return emit_hardware();

    case Address: as_.lea(result(), accessed(0)); return;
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
    case Poll:
    case CountMiss:
    case CountCall: return emit_conditional_helper();
    case Count: return emit_at_address(x86::Inst::kIdInc, counter_reference(), 4);
    case Call: return emit_call();
    case CallRuntime: return emit_runtime_call();
    default:
      if (is_vector_opcode(instruction->opcode)) return emit_vector_operation();
      return is_float(instruction->type) ? emit_float_operation() : emit_integer_operation();
  }
}

}  // namespace x64
}  // namespace hunch::jit
