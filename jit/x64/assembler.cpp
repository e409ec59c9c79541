#include "jit/x64/assembler.h"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "base/architecture.h"
#include "base/check.h"
#include "jit/policy/method_limits.h"

namespace hunch::jit {

std::unique_ptr<MacroAssembler> make_assembler(EmitOptions options) {
  return std::make_unique<x64::Assembler>(options);
}

namespace x64 {
namespace {

namespace Inst = x86::Inst;

constexpr std::array saved_on_entry = {x86::rbx, x86::r12, x86::r13, x86::r14, x86::r15};

bool is_float_register(const Source& source) {
  const auto* number = std::get_if<Register>(&source);
  return number && *number >= first_float_register;
}

x86::Mem to_memory(const Memory& memory) {
  x86::Mem place = x86::ptr(x86::gpq(memory.base), memory.offset, memory.size_in_bytes);
  if (memory.index != no_register) place.setIndex(x86::gpq(memory.index), std::countr_zero(memory.scale));
  return place;
}

bool has_vectors_to_keep(KeptVectors kept) {
  return kept == KeptVectors::Arguments && os::widest_vector_in_bytes() != 0;
}

x86::Mem saved_vector(uint32_t index) {
  return x86::ymmword_ptr(x86::rsp, static_cast<int32_t>(8 * saved_vectors_index + 32 * index));
}

uint32_t size_of(const Source& source) {
  const auto* memory = std::get_if<Memory>(&source);
  return memory ? memory->size_in_bytes : 8;
}

// A reference must be narrow, and noted afterwards.
[[gnu::always_inline]] inline asmjit::Operand to_operand(const Source& source, uint32_t size_in_bytes = 8) {
  if (const auto* memory = std::get_if<Memory>(&source)) return to_memory(*memory);
  if (const auto* immediate = std::get_if<Immediate>(&source)) return asmjit::Imm(immediate->value);
  if (const auto* reference = std::get_if<Reference>(&source)) return asmjit::Imm(reference->value());
  const Register number = *std::get_if<Register>(&source);
  if (number >= first_float_register) return x86::xmm(number - first_float_register);
  return sized(x86::gpq(number), size_in_bytes);
}

std::string name_of(CodeLabel label) { return fmt::format("B{}", static_cast<uint32_t>(label)); }

std::string name_of(Register number) {
  constexpr const char* names[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
  return number < std::size(names) ? fmt::format("r{}", names[number]) : fmt::format("r{}", number);
}

x86::Mem stack_word(uint32_t index) { return x86::qword_ptr(x86::rsp, static_cast<int32_t>(8 * index)); }

}  // namespace

x86::Gp sized(const x86::Gp& whole, uint32_t size_in_bytes) {
  switch (size_in_bytes) {
    case 1: return whole.r8();
    case 2: return whole.r16();
    case 4: return whole.r32();
    default: return whole.r64();
  }
}

Assembler::Assembler(EmitOptions options) : AsmjitAssembler(options) {
  attach(as_, asmjit::Arch::kX64, asmjit::FormatFlags::kHexImms);
  as_.addEncodingOptions(asmjit::EncodingOptions::kOptimizedAlign);
  labels_.reserve(32);
}

CodeLabel Assembler::new_label() {
  labels_.emplace_back();
  return static_cast<CodeLabel>(labels_.size() - 1);
}

void Assembler::bind(CodeLabel label) {
  if (as_.logger()) comment(fmt::format("{}:\n", name_of(label)));
  const uint32_t here = as_.offset();
  uint32_t end = std::exchange(labels_[static_cast<size_t>(label)], {here, true}).offset;
  waiting_label_count_ -= end != 0 ? 1 : 0;
  while (end != 0) {
    uint8_t* place = as_.bufferData() + end - sizeof end;
    const uint32_t distance = here - end;
    std::memcpy(&end, place, sizeof end);
    std::memcpy(place, &distance, sizeof distance);
  }
}

void Assembler::append_distance(CodeLabel target) {
  LabelState& label = labels_[static_cast<size_t>(target)];
  const uint32_t end = as_.offset() + sizeof end;
  waiting_label_count_ += !label.is_bound && label.offset == 0 ? 1 : 0;
  as_.append(label.is_bound ? label.offset - end : std::exchange(label.offset, end), sizeof end);
}

MachineCode Assembler::finish() {
  HUNCH_CHECK(waiting_label_count_ == 0);
  check_limit(as_.offset(), machine().reach_of_jump_in_bytes, "bytes of machine code");
  return AsmjitAssembler::finish();
}

void Assembler::jump_with(std::string_view name, uint8_t short_opcode, uint16_t opcode, CodeLabel target) {
  if (as_.logger()) comment(fmt::format("  {} {}\n", name, name_of(target)));
  const LabelState label = labels_[static_cast<size_t>(target)];
  const int64_t back = static_cast<int64_t>(as_.offset()) + 2 - label.offset;
  if (label.is_bound && -back >= INT8_MIN) return as_.append(short_opcode | static_cast<uint64_t>(-back) << 8, 2);
  as_.append(opcode, opcode > UINT8_MAX ? 2 : 1);
  append_distance(target);
}

void Assembler::jump(CodeLabel target) { jump_with("jmp", 0xEB, 0xE9, target); }

void Assembler::jump_if(x86::CondCode code, CodeLabel target) {
  static constexpr std::string_view names[] = {"jo", "jno", "jb", "jae", "je", "jne", "jbe", "ja",
                                               "js", "jns", "jp", "jnp", "jl", "jge", "jle", "jg"};
  const auto number = static_cast<uint8_t>(code);
  jump_with(names[number], 0x70 + number, 0x0F | (0x80 + number) << 8, target);
}

void Assembler::align_loop() { as_.align(asmjit::AlignMode::kCode, 64); }

void Assembler::note(const Reference& reference, uint32_t trailing_bytes) {
  if (notes_relocations()) record_relocation(as_.offset() - trailing_bytes - (reference.is_wide() ? 8 : 4), reference);
}

void Assembler::load_reference(const x86::Gp& to, const Reference& reference) {
  if (reference.is_wide()) {
    as_.movabs(to, asmjit::Imm(reference.value()));
  } else {
    as_.mov(to.r32(), reference.value());
  }
  note(reference);
}

void Assembler::load(Register to, const Source& from) {
  if (const auto* reference = std::get_if<Reference>(&from)) return load_reference(x86::gpq(to), *reference);
  if (const auto* immediate = std::get_if<Immediate>(&from)) {
    if (immediate->value == 0) {
      as_.xor_(x86::gpd(to), x86::gpd(to));
    } else {
      as_.mov(sized(x86::gpq(to), static_cast<uint64_t>(immediate->value) <= UINT32_MAX ? 4 : 8), immediate->value);
    }
    return;
  }
  if (const auto* number = std::get_if<Register>(&from); number && *number == to) return;
  const bool is_float = to >= first_float_register || is_float_register(from);
  as_.emit(is_float ? Inst::kIdMovq : Inst::kIdMov, to_operand(to, size_of(from)), to_operand(from));
}

void Assembler::store(const Memory& to, const Source& from) {
  const auto* reference = std::get_if<Reference>(&from);
  if (reference && reference->is_wide()) {
    load_reference(scratch, *reference);
    as_.mov(to_memory(to), scratch);
    return;
  }
  as_.emit(is_float_register(from) ? Inst::kIdMovq : Inst::kIdMov, to_memory(to), to_operand(from, to.size_in_bytes));
  if (reference) note(*reference);
}

void Assembler::load_address(Register to, const Memory& place) {
  x86::Mem address = to_memory(place);
  address.setSize(0);
  as_.lea(x86::gpq(to), address);
}

void Assembler::load_address(Register to, CodeLabel label) {
  if (as_.logger()) comment(fmt::format("  lea {}, [{}]\n", name_of(to), name_of(label)));
  as_.append((0x48 | to >> 3 << 2) | 0x8D << 8 | ((to & 7) << 3 | 5) << 16, 3);
  append_distance(label);
}

void Assembler::load_thread_local(Register to, int32_t offset) {
  x86::Mem place = x86::ptr_abs(static_cast<uint64_t>(offset), 8);
  place.setSegment(x86::fs);
  as_.mov(x86::gpq(to), place);
}

void Assembler::touch(Register object) { as_.test(x86::byte_ptr(x86::gpq(object)), x86::al); }

void Assembler::compute(Arithmetic operation, Register to, Register left, const Source& right) {
  constexpr asmjit::InstId instructions[] = {Inst::kIdAdd, Inst::kIdSub, Inst::kIdImul, Inst::kIdAnd,
                                             Inst::kIdOr,  Inst::kIdXor, Inst::kIdShr};
  if (const auto* factor = std::get_if<Immediate>(&right); factor && operation == Arithmetic::Multiply) {
    as_.imul(x86::gpq(to), x86::gpq(left), factor->value);
    return;
  }
  load(to, left);
  as_.emit(instructions[static_cast<int>(operation)], sized(x86::gpq(to), size_of(right)), to_operand(right));
}

void Assembler::zero_extend(Register value) { as_.mov(x86::gpd(value), x86::gpd(value)); }

void Assembler::compare_by_borrowing(const Memory& left, const Source& right) {
  Register borrowed = number::rax;
  while (borrowed == left.base || borrowed == left.index) borrowed++;
  as_.push(x86::gpq(borrowed));
  load(borrowed, right);
  as_.cmp(to_memory(left), x86::gpq(borrowed));
  as_.pop(x86::gpq(borrowed));
}

// Types and methods lie in the low 2 GB until that is full, so a reference is seldom wide.
void Assembler::branch(Condition condition, const Source& left, const Source& right, CodeLabel target) {
  const auto* number = std::get_if<Register>(&left);
  const auto* immediate = std::get_if<Immediate>(&right);
  const auto* reference = std::get_if<Reference>(&right);
  if (number && immediate && immediate->value == 0) {
    as_.test(x86::gpq(*number), x86::gpq(*number));
  } else if ((reference && reference->is_wide()) || is_float_register(right)) {
    compare_by_borrowing(std::get<Memory>(left), right);
  } else {
    as_.emit(Inst::kIdCmp, to_operand(left, size_of(right)), to_operand(right, size_of(left)));
    if (reference) note(*reference);
  }
  jump_if(code_of(condition), target);
}

void Assembler::branch_on_range(Register address, const Memory& range, bool outcome, CodeLabel target) {
  compute(Arithmetic::Subtract, number::r11, address, range);
  branch(outcome ? Condition::Below : Condition::AboveEqual, number::r11, range.plus(8), target);
}

void Assembler::emit_at_address(asmjit::InstId instruction, const Reference& address, uint32_t size_in_bytes,
                                const asmjit::Operand& immediate) {
  if (address.is_wide()) {
    load_reference(scratch, address);
    as_.emit(instruction, x86::ptr(scratch, 0, size_in_bytes), immediate);
    return;
  }
  as_.emit(instruction, x86::ptr_abs(address.value(), size_in_bytes), immediate);
  note(address, immediate.isNone() ? 0 : 1);
}

void Assembler::count_up(const Reference& counter) { emit_at_address(Inst::kIdInc, counter, 4); }

void Assembler::count_down(const Reference& counter, CodeLabel if_negative) {
  emit_at_address(Inst::kIdDec, counter, 4);
  jump_if(x86::CondCode::kS, if_negative);
}

void Assembler::branch_unless_one(const Reference& byte, CodeLabel target) {
  emit_at_address(Inst::kIdCmp, byte, 1, asmjit::Imm(1));
  jump_if(x86::CondCode::kNE, target);
}

void Assembler::call(const Source& target) { as_.emit(Inst::kIdCall, to_operand(target)); }
void Assembler::jump_to(const Source& target) { as_.emit(Inst::kIdJmp, to_operand(target)); }

// For a variadic function, al must be an upper bound on the float registers in use.
void Assembler::call_c_function() {
  as_.mov(scratch, x86::rax);
  as_.mov(x86::eax, machine().arguments.floats.size());
  as_.call(scratch);
}

void Assembler::trap() { as_.int3(); }

void Assembler::push_frame(int32_t size_in_bytes) {
  as_.push(x86::rbp);
  as_.mov(x86::rbp, x86::rsp);
  if (size_in_bytes != 0) as_.sub(x86::rsp, size_in_bytes);
}

void Assembler::pop_frame() { as_.leave(); }
void Assembler::return_to_caller() { as_.ret(); }

void Assembler::push_entry_frame() {
  push_frame(0);
  for (const x86::Gp& preserved : saved_on_entry) as_.push(preserved);
  as_.sub(x86::rsp, 8);
}

void Assembler::pop_entry_frame() {
  int32_t offset = 0;
  for (const x86::Gp& preserved : saved_on_entry) as_.mov(preserved, x86::ptr(x86::rbp, offset -= 8));
  pop_frame();
}

void Assembler::fake_call(CodeLabel returns_to) {
  load_address(number::r11, returns_to);
  as_.push(scratch);
}

// Managed code that returns has preserved every register but the thread's.
void Assembler::drop_entry_frame() {
  as_.mov(x86::r15, stack_word(1));
  as_.add(x86::rsp, 8 * (saved_on_entry.size() + 3));
}

void Assembler::push_all_registers(KeptVectors kept) {
  as_.sub(x86::rsp, 8 * saved_return_address_index);
  if (has_vectors_to_keep(kept)) {
    for (uint32_t i = 0; i < vector_argument_count; i++) as_.vmovups(saved_vector(i), x86::ymm(i));
    as_.vzeroupper();
  }
  for (uint32_t i = 0; i < registers_of_each_class; i++) {
    as_.mov(stack_word(i), x86::gpq(i));
    as_.movq(stack_word(registers_of_each_class + i), x86::xmm(i));
  }
}

void Assembler::pop_all_registers(KeptVectors kept) {
  for (uint32_t i = 0; i < registers_of_each_class; i++) {
    if (i != number::rsp && i != number::r11) as_.mov(x86::gpq(i), stack_word(i));
    as_.movq(x86::xmm(i), stack_word(registers_of_each_class + i));
  }
  if (has_vectors_to_keep(kept)) {
    for (uint32_t i = 0; i < vector_argument_count; i++) {
      as_.vmovups(x86::ymm(i), saved_vector(i));
      as_.vorps(x86::ymm15, x86::ymm(i == 0 ? 0 : 15), x86::ymm(i));
    }
    // Loading even zeros puts the upper halves in use, which slows code that has the old SSE encodings.
    const asmjit::Label done = as_.newLabel();
    as_.vextractf128(x86::xmm15, x86::ymm15, 1);
    as_.vptest(x86::xmm15, x86::xmm15);
    as_.jnz(done);
    as_.vzeroupper();
    as_.bind(done);
  }
  as_.add(x86::rsp, 8 * saved_return_address_index);
}

}  // namespace x64
}  // namespace hunch::jit
