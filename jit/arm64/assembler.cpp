#include "jit/arm64/assembler.h"

#include <asmjit/arm/a64utils.h>
#include <fmt/core.h>

#include "base/check.h"

namespace hunch::jit {

std::unique_ptr<MacroAssembler> make_assembler(EmitOptions options) {
  return std::make_unique<arm64::Assembler>(options);
}

namespace arm64 {
namespace {

using a64::Inst;
using asmjit::Imm;

constexpr a64::GpX link = a64::x30;

bool is_narrow(const Source& source) {
  const auto* memory = std::get_if<Memory>(&source);
  return memory && memory->size_in_bytes < 8;
}

bool is_zero(const Source& source) {
  const auto* immediate = std::get_if<Immediate>(&source);
  return immediate && immediate->value == 0;
}

a64::VecD word_of(Register number) { return a64::d(number - first_float_register); }
a64::Mem stack_word(uint32_t index) { return a64::ptr(a64::sp, static_cast<int32_t>(8 * index)); }

}  // namespace

asmjit::InstId load_instruction(uint32_t size_in_bytes, bool acquires) {
  if (size_in_bytes >= 4) return acquires ? Inst::kIdLdar : Inst::kIdLdr;
  if (size_in_bytes == 2) return acquires ? Inst::kIdLdarh : Inst::kIdLdrh;
  return acquires ? Inst::kIdLdarb : Inst::kIdLdrb;
}

// By number, because asmjit's `stlr` functions emit another instruction.
asmjit::InstId store_instruction(uint32_t size_in_bytes, bool releases) {
  if (size_in_bytes >= 4) return releases ? Inst::kIdStlr : Inst::kIdStr;
  if (size_in_bytes == 2) return releases ? Inst::kIdStlrh : Inst::kIdStrh;
  return releases ? Inst::kIdStlrb : Inst::kIdStrb;
}

bool fits_access(int64_t offset, uint32_t size_in_bytes) {
  const bool fits_scaled = offset >= 0 && offset % size_in_bytes == 0 && offset / size_in_bytes < 4096;
  return fits_scaled || (offset >= -256 && offset < 256);
}

Assembler::Assembler(EmitOptions options) : AsmjitAssembler(options) {
  attach(as_, asmjit::Arch::kAArch64, asmjit::FormatFlags::kHexImms | asmjit::FormatFlags::kMachineCode);
}

void Assembler::align_loop() { as_.align(asmjit::AlignMode::kCode, 16); }

// Starts from all zeros or all ones, whichever leaves fewer halfwords to set.
void Assembler::load_constant(const a64::Gp& to, int64_t value) {
  const int halfwords = to.isGpW() ? 2 : 4;
  const auto halfword = [&](int index) { return static_cast<uint16_t>(value >> (16 * index)); };
  int surplus_of_ones = 0;
  for (int i = 0; i < halfwords; i++) surplus_of_ones += halfword(i) == 0xFFFF ? 1 : halfword(i) == 0 ? -1 : 0;
  const uint16_t background = surplus_of_ones > 0 ? 0xFFFF : 0;
  int index = 0;
  while (index < halfwords - 1 && halfword(index) == background) index++;
  if (halfword(index) == background) index = 0;
  as_.emit(background == 0 ? Inst::kIdMovz : Inst::kIdMovn, to, Imm(halfword(index) ^ background),
           Imm(a64::lsl(16 * index)));
  while (++index < halfwords) {
    if (halfword(index) != background) as_.movk(to, halfword(index), a64::lsl(16 * index));
  }
}

// `relocate` rewrites the halfwords, so none may be left out.
void Assembler::load_reference(const a64::Gp& to, const Reference& reference) {
  if (!notes_relocations()) return load_constant(to, reference.value());
  record_relocation(as_.offset(), reference);
  const auto halfword = [&](int index) { return static_cast<uint16_t>(reference.value() >> (16 * index)); };
  as_.movz(to, halfword(0));
  for (int index = 1; index < (reference.is_wide() ? 4 : 2); index++)
    as_.movk(to, halfword(index), a64::lsl(16 * index));
}

void Assembler::add_constant(const a64::Gp& to, const a64::Gp& from, int64_t amount) {
  if (fits_add_immediate(amount)) {
    as_.emit(amount < 0 ? Inst::kIdSub : Inst::kIdAdd, to, from, Imm(std::abs(amount)));
    return;
  }
  load_constant(like(second_scratch, to), amount);
  as_.add(to, from, like(second_scratch, to));
}

// An ordered access takes only a base, and an indexed one no offset.
a64::Mem Assembler::reach(const Memory& memory, const a64::Gp& spare) {
  a64::Gp base = a64::x(memory.base);
  const bool needs_no_offset = memory.is_ordered && memory.offset != 0;
  if (memory.index != no_register) {
    const int shift = std::countr_zero(memory.scale);
    if (memory.offset == 0 && memory.scale == memory.size_in_bytes && !memory.is_ordered)
      return a64::ptr(base, a64::x(memory.index), a64::lsl(shift));
    as_.add(spare, base, a64::x(memory.index), a64::lsl(shift));
    base = spare;
  }
  if (needs_no_offset) {
    as_.add(spare, base, memory.offset);
    return a64::ptr(spare);
  }
  if (fits_access(memory.offset, memory.size_in_bytes)) return a64::ptr(base, memory.offset);
  HUNCH_CHECK(base != spare);
  load_constant(spare, memory.offset);
  return a64::ptr(base, spare);
}

a64::Gp Assembler::in_register(const Source& source, const a64::Gp& spare) {
  const auto* number = std::get_if<Register>(&source);
  if (number && *number < first_float_register) return a64::x(*number);
  if (const auto* memory = std::get_if<Memory>(&source)) {
    as_.emit(load_instruction(memory->size_in_bytes, memory->is_ordered), general(spare.id(), is_narrow(source)),
             reach(*memory, spare));
  } else {
    load(spare.id(), source);
  }
  return spare;
}

void Assembler::load(Register to, const Source& from) {
  if (const auto* reference = std::get_if<Reference>(&from)) return load_reference(a64::x(to), *reference);
  if (const auto* immediate = std::get_if<Immediate>(&from)) return load_constant(a64::x(to), immediate->value);
  if (const auto* number = std::get_if<Register>(&from)) {
    if (to >= first_float_register) {
      as_.fmov(word_of(to), a64::x(*number));
    } else if (*number >= first_float_register) {
      as_.fmov(a64::x(to), word_of(*number));
    } else if (*number != to) {
      as_.mov(a64::x(to), a64::x(*number));
    }
    return;
  }
  const auto& memory = std::get<Memory>(from);
  if (to >= first_float_register) {
    as_.ldr(word_of(to), reach(memory, second_scratch));
  } else if (to == stack_register) {
    as_.mov(a64::sp, in_register(from, second_scratch));
  } else {
    as_.emit(load_instruction(memory.size_in_bytes, memory.is_ordered), general(to, is_narrow(from)),
             reach(memory, second_scratch));
  }
}

void Assembler::store(const Memory& to, const Source& from) {
  const auto* number = std::get_if<Register>(&from);
  if (number && *number >= first_float_register) {
    as_.str(word_of(*number), reach(to, second_scratch));
    return;
  }
  a64::Gp value = is_zero(from) ? a64::Gp(a64::xzr) : in_register(from, second_scratch);
  if (value.isSP()) as_.mov(value = second_scratch, a64::sp);
  as_.emit(store_instruction(to.size_in_bytes, to.is_ordered), general(value.id(), to.size_in_bytes < 8),
           reach(to, value == second_scratch ? link : second_scratch));
}

void Assembler::load_address(Register to, const Memory& place) {
  const a64::Gp sum = to == stack_register ? second_scratch : a64::x(to);
  const bool is_indexed = place.index != no_register;
  if (is_indexed) as_.add(sum, a64::x(place.base), a64::x(place.index), a64::lsl(std::countr_zero(place.scale)));
  add_constant(sum, is_indexed ? sum : a64::x(place.base), place.offset);
  load(to, static_cast<Register>(sum.id()));
}

void Assembler::load_address(Register to, CodeLabel label) { as_.adr(a64::x(to), to_label(label)); }

void Assembler::load_thread_local(Register to, int32_t offset) {
  as_.mrs(a64::x(to), Imm(a64::Predicate::SysReg::kTPIDR_EL0));
  load(to, Memory{to, offset});
}

void Assembler::touch(Register object) { as_.ldr(a64::wzr, a64::ptr(a64::x(object))); }

void Assembler::compute(Arithmetic operation, Register to, Register left, const Source& right) {
  constexpr asmjit::InstId instructions[] = {Inst::kIdAdd, Inst::kIdSub, Inst::kIdMul, Inst::kIdAnd,
                                             Inst::kIdOrr, Inst::kIdEor, Inst::kIdLsr};
  const asmjit::InstId instruction = instructions[static_cast<int>(operation)];
  const a64::Gp result = general(to, is_narrow(right));
  const a64::Gp first = general(left, is_narrow(right));
  if (const auto* immediate = std::get_if<Immediate>(&right)) {
    const auto bits = static_cast<uint64_t>(immediate->value);
    if (operation == Arithmetic::Add) return add_constant(result, first, immediate->value);
    if (operation == Arithmetic::Multiply && std::has_single_bit(bits)) {
      as_.lsl(result, first, std::countr_zero(bits));
      return;
    }
    if (operation == Arithmetic::ShiftRight || (operation == Arithmetic::And && a64::Utils::isLogicalImm(bits, 64))) {
      as_.emit(instruction, result, first, Imm(bits));
      return;
    }
  }
  as_.emit(instruction, result, first, like(in_register(right, second_scratch), result));
}

void Assembler::zero_extend(Register value) { as_.mov(a64::w(value), a64::w(value)); }

void Assembler::jump(CodeLabel target) { as_.b(to_label(target)); }

a64::CondCode Assembler::compare(Condition condition, const a64::Gp& left, const Source& right) {
  using enum a64::CondCode;
  constexpr a64::CondCode codes[] = {kEQ, kNE, kLT, kGE, kGT, kLE, kLO, kHS, kHI, kLS};
  const auto* immediate = std::get_if<Immediate>(&right);
  if (!immediate) {
    as_.cmp(left, like(in_register(right, second_scratch), left));
  } else if (fits_add_immediate(immediate->value)) {
    as_.emit(immediate->value < 0 ? Inst::kIdCmn : Inst::kIdCmp, left, Imm(std::abs(immediate->value)));
  } else {
    load_constant(like(second_scratch, left), immediate->value);
    as_.cmp(left, like(second_scratch, left));
  }
  return codes[static_cast<int>(condition)];
}

void Assembler::jump_if(a64::CondCode code, CodeLabel target) {
  if (!is_long()) {
    as_.b(code, to_label(target));
    return;
  }
  const asmjit::Label skip = as_.newLabel();
  as_.b(a64::negateCond(code), skip);
  jump(target);
  as_.bind(skip);
}

void Assembler::jump_if_zero(const a64::Gp& value, bool is_zero, CodeLabel target) {
  if (is_long()) return jump_if(compare(is_zero ? Condition::Equal : Condition::NotEqual, value, Immediate{0}), target);
  as_.emit(is_zero ? Inst::kIdCbz : Inst::kIdCbnz, value, to_label(target));
}

void Assembler::jump_on_bit(const a64::Gp& value, uint32_t bit, bool is_set, CodeLabel target) {
  as_.emit(is_set ? Inst::kIdTbnz : Inst::kIdTbz, general(value.id(), bit < 32), Imm(bit), to_label(target));
}

void Assembler::emit_word(uint32_t word, Mnemonic mnemonic) {
  asmjit::Logger* logger = as_.logger();
  if (logger) {
    const std::string_view name = encoding_of(mnemonic).name;
    comment(fmt::format("  .inst 0x{:08X} ; {}\n", word, name.substr(0, name.find('_'))));
    as_.code()->resetLogger();
  }
  as_.embed(&word, sizeof word);
  if (logger) as_.code()->setLogger(logger);
}

void Assembler::branch(Condition condition, const Source& left, const Source& right, CodeLabel target) {
  const a64::Gp first = general(in_register(left, link).id(), is_narrow(left) || is_narrow(right));
  if (condition <= Condition::NotEqual && is_zero(right))
    return jump_if_zero(first, condition == Condition::Equal, target);
  jump_if(compare(condition, first, right), target);
}

void Assembler::branch_on_range(Register address, const Memory& range, bool outcome, CodeLabel target) {
  as_.ldp(second_scratch, link, a64::ptr(a64::x(range.base), range.offset));
  as_.sub(scratch, a64::x(address), second_scratch);
  as_.cmp(scratch, link);
  jump_if(outcome ? a64::CondCode::kLO : a64::CondCode::kHS, target);
}

void Assembler::count(asmjit::InstId instruction, const Reference& counter) {
  load_reference(scratch, counter);
  as_.ldr(second_scratch.w(), a64::ptr(scratch));
  as_.emit(instruction, second_scratch.w(), second_scratch.w(), Imm(1));
  as_.str(second_scratch.w(), a64::ptr(scratch));
}

void Assembler::count_up(const Reference& counter) { count(Inst::kIdAdd, counter); }

void Assembler::count_down(const Reference& counter, CodeLabel if_negative) {
  count(Inst::kIdSubs, counter);
  jump_if(a64::CondCode::kMI, if_negative);
}

void Assembler::branch_unless_one(const Reference& byte, CodeLabel target) {
  load_reference(scratch, byte);
  branch(Condition::NotEqual, Memory{scratch_register, 0, 1}.ordered(), Immediate{1}, target);
}

void Assembler::call(const Source& target) { as_.blr(in_register(target, second_scratch)); }
void Assembler::jump_to(const Source& target) { as_.br(in_register(target, second_scratch)); }
void Assembler::call_c_function() { call(call_target_register); }
void Assembler::trap() { as_.brk(0); }

void Assembler::push_frame(int32_t size_in_bytes) {
  as_.stp(a64::x29, link, a64::ptr_pre(a64::sp, -16));
  as_.mov(a64::x29, a64::sp);
  if (size_in_bytes != 0) as_.sub(a64::sp, a64::sp, size_in_bytes);
}

void Assembler::pop_frame() {
  as_.mov(a64::sp, a64::x29);
  as_.ldp(a64::x29, link, a64::ptr_post(a64::sp, 16));
}

void Assembler::return_to_caller() { as_.ret(link); }

// x19 to x28 and d8 to d15, below the frame pointer.
void Assembler::transfer_entry_registers(bool saves) {
  int32_t offset = 0;
  for (uint32_t i = first_callee_saved; i < frame_register; i += 2)
    as_.emit(saves ? Inst::kIdStp : Inst::kIdLdp, a64::x(i), a64::x(i + 1), a64::ptr(a64::x29, offset -= 16));
  for (uint32_t i = 8; i < 16; i += 2)
    as_.emit(saves ? Inst::kIdStp_v : Inst::kIdLdp_v, a64::d(i), a64::d(i + 1), a64::ptr(a64::x29, offset -= 16));
}

void Assembler::push_entry_frame() {
  push_frame(18 * 8);
  transfer_entry_registers(true);
}

void Assembler::pop_entry_frame() {
  transfer_entry_registers(false);
  pop_frame();
}

void Assembler::fake_call(CodeLabel returns_to) { as_.adr(link, to_label(returns_to)); }

// Managed code keeps no float register, so this takes no short cut.
void Assembler::drop_entry_frame() { pop_entry_frame(); }

// All but the two scratch registers.
void Assembler::transfer_all_registers(bool saves, KeptVectors kept) {
  for (uint32_t i = 0; i < registers_of_each_class; i += 2) {
    if (i == link.id()) {
      as_.emit(saves ? Inst::kIdStr : Inst::kIdLdr, link, stack_word(i));
    } else if (i != scratch.id()) {
      as_.emit(saves ? Inst::kIdStp : Inst::kIdLdp, a64::x(i), a64::x(i + 1), stack_word(i));
    }
    as_.emit(saves ? Inst::kIdStp_v : Inst::kIdLdp_v, a64::d(i), a64::d(i + 1),
             stack_word(registers_of_each_class + i));
  }
  for (uint32_t i = 0; kept == KeptVectors::Arguments && i < vector_argument_count; i += 2)
    as_.emit(saves ? Inst::kIdStp_v : Inst::kIdLdp_v, a64::v(i).q(), a64::v(i + 1).q(),
             stack_word(saved_vectors_index + 2 * i));
}

void Assembler::push_all_registers(KeptVectors kept) {
  as_.sub(a64::sp, a64::sp, 8 * saved_word_count);
  transfer_all_registers(true, kept);
}

void Assembler::pop_all_registers(KeptVectors kept) {
  transfer_all_registers(false, kept);
  as_.add(a64::sp, a64::sp, 8 * saved_word_count);
}

}  // namespace arm64
}  // namespace hunch::jit
