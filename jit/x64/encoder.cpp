#include "jit/x64/encoder.h"

#include <cstring>

#include "base/bits.h"

// Each function that writes an instruction returns its end, or null if it does not know that form.
namespace hunch::jit::x64 {
namespace {

namespace Inst = x86::Inst;
using asmjit::RegType;
using Operand = asmjit::Operand_;

// The longest instruction, and the rest of a word that is written for the sake of its first bytes.
constexpr ptrdiff_t room_needed = 15 + 8;

constexpr uint32_t rex = 0x40;
constexpr uint32_t two_byte_escape = 0x0F;
constexpr uint32_t with_index_byte = 4;  // In place of a base register. Within that byte, it means no index.
constexpr uint32_t no_base = 5;

bool fits_int8(int64_t value) { return value == static_cast<int8_t>(value); }
int64_t value_of(const Operand& immediate) { return immediate.as<asmjit::Imm>().value(); }

bool is_general(const Operand& operand) {
  return operand.isReg() && operand.as<x86::Reg>().isGp() && !operand.as<x86::Reg>().isGpbHi();
}

uint8_t* write(uint8_t* out, uint64_t bytes, size_t count) {
  if (!out) return nullptr;
  std::memcpy(out, &bytes, sizeof bytes);
  return out + count;
}

uint8_t* write_opcode(uint8_t* out, uint32_t prefix, uint32_t opcode) {
  *out = prefix | rex;
  out += prefix != 0 ? 1 : 0;
  return write(out, opcode, (opcode & 0xFF) == two_byte_escape ? 2 : 1);
}

// The prefix, the opcode, and the bytes that name `reg` and `place`, which is a register or memory.
uint8_t* write_modrm(uint8_t* out, uint32_t prefix, uint32_t opcode, uint32_t reg, const Operand& place) {
  prefix |= reg >> 3 << 2;
  const uint32_t middle = (reg & 7) << 3;
  if (is_general(place)) {
    if (place.size() == 1 && place.id() >= 4) prefix |= rex;
    return write(write_opcode(out, prefix | place.id() >> 3, opcode), 0xC0 | middle | (place.id() & 7), 1);
  }
  const auto& memory = place.as<x86::Mem>();
  if (!place.isMem() || memory.hasSegment()) return nullptr;
  if (memory.baseType() != RegType::kX86_Gpq) {
    if (memory.hasBase() || memory.hasIndex() || !memory.isAbs() || !fits_int32(memory.offset())) return nullptr;
    const uint64_t names = middle | with_index_byte | (with_index_byte << 3 | no_base) << 8;
    return write(write_opcode(out, prefix, opcode), names | static_cast<uint64_t>(memory.offset()) << 16, 6);
  }
  if (memory.hasIndex() && memory.indexType() != RegType::kX86_Gpq) return nullptr;
  const uint32_t base = memory.baseId() & 7;
  const uint32_t index = memory.hasIndex() ? memory.indexId() : with_index_byte;
  const int32_t offset = memory.offsetLo32();
  const uint32_t mode = offset == 0 && base != no_base ? 0 : fits_int8(offset) ? 1 : 2;
  out = write_opcode(out, prefix | index >> 3 << 1 | memory.baseId() >> 3, opcode);
  if (memory.hasIndex() || base == with_index_byte) {
    out = write(out, mode << 6 | middle | with_index_byte | (memory.shift() << 6 | (index & 7) << 3 | base) << 8, 2);
  } else {
    out = write(out, mode << 6 | middle | base, 1);
  }
  return write(out, offset, mode * mode);
}

uint32_t width_prefix(uint32_t size_in_bytes) { return size_in_bytes & 8; }
bool is_usual_size(uint32_t size_in_bytes) { return size_in_bytes == 8 || size_in_bytes == 4 || size_in_bytes == 1; }

// For these two, `opcode` is that of the form for bytes, and the next serves the wider ones.

uint8_t* write_with_register(uint8_t* out, uint32_t opcode, const Operand& reg, const Operand& place) {
  const uint32_t size = reg.size();
  if (!is_general(reg) || !is_usual_size(size) || (place.isReg() && place.size() != size)) return nullptr;
  if (size == 1) return write_modrm(out, reg.id() >= 4 ? rex : 0, opcode, reg.id(), place);
  return write_modrm(out, width_prefix(size), opcode + 1, reg.id(), place);
}

uint8_t* write_with_digit(uint8_t* out, uint32_t opcode, uint32_t digit, const Operand& place) {
  const uint32_t size = place.size();
  return is_usual_size(size) ? write_modrm(out, width_prefix(size), opcode + (size == 1 ? 0 : 1), digit, place)
                             : nullptr;
}

uint8_t* write_move(uint8_t* out, const Operand& to, const Operand& from) {
  if (from.isMem()) return write_with_register(out, 0x8A, to, from);
  if (from.isReg()) return write_with_register(out, 0x88, from, to);
  const int64_t value = value_of(from);
  if (is_general(to) && to.size() == 4) return write(write_opcode(out, to.id() >> 3, 0xB8 + (to.id() & 7)), value, 4);
  if (!to.isMem() || !fits_int32(value)) return nullptr;
  return write(write_with_digit(out, 0xC6, 0, to), value, to.size() == 1 ? 1 : 4);
}

uint8_t* write_arithmetic(uint8_t* out, uint32_t digit, const Operand& left, const Operand& right) {
  if (right.isMem()) return write_with_register(out, 8 * digit + 2, left, right);
  if (right.isReg()) return write_with_register(out, 8 * digit, right, left);
  const int64_t value = value_of(right);
  // The accumulator has shorter forms.
  if (!fits_int32(value) || (left.isReg() && left.id() == 0 && (left.size() == 1 || !fits_int8(value)))) return nullptr;
  if (left.size() == 1) return write(write_with_digit(out, 0x80, digit, left), value, 1);
  return write(write_with_digit(out, fits_int8(value) ? 0x82 : 0x80, digit, left), value, fits_int8(value) ? 1 : 4);
}

uint8_t* write_by_register(uint8_t* out, uint32_t opcode, const Operand& reg) {
  return x86::Reg::isGpq(reg) ? write_opcode(out, reg.id() >> 3, opcode + (reg.id() & 7)) : nullptr;
}

uint8_t* write_instruction(uint8_t* out, asmjit::InstId instruction, const Operand& first, const Operand& second) {
  if (instruction == Inst::kIdMov) return write_move(out, first, second);
  switch (instruction) {
    case Inst::kIdAdd: return write_arithmetic(out, 0, first, second);
    case Inst::kIdOr: return write_arithmetic(out, 1, first, second);
    case Inst::kIdAnd: return write_arithmetic(out, 4, first, second);
    case Inst::kIdSub: return write_arithmetic(out, 5, first, second);
    case Inst::kIdXor: return write_arithmetic(out, 6, first, second);
    case Inst::kIdCmp: return write_arithmetic(out, 7, first, second);
    case Inst::kIdTest: return write_with_register(out, 0x84, second, first);
    case Inst::kIdLea: return first.size() >= 4 ? write_with_register(out, 0x8C, first, second) : nullptr;
    case Inst::kIdMovzx:
      if (!x86::Reg::isGpd(first)) return nullptr;
      return write_modrm(out, 0, two_byte_escape | (second.size() == 1 ? 0xB600 : 0xB700), first.id(), second);
    case Inst::kIdShr:
      if (!second.isImm() || value_of(second) == 1) return nullptr;
      return write(write_with_digit(out, 0xC0, 5, first), value_of(second), 1);
    case Inst::kIdInc: return write_with_digit(out, 0xFE, 0, first);
    case Inst::kIdDec: return write_with_digit(out, 0xFE, 1, first);
    case Inst::kIdCall: return write_modrm(out, 0, 0xFF, 2, first);
    case Inst::kIdPush: return write_by_register(out, 0x50, first);
    case Inst::kIdPop: return write_by_register(out, 0x58, first);
    case Inst::kIdLeave: return write(out, 0xC9, 1);
    case Inst::kIdRet: return first.isNone() ? write(out, 0xC3, 1) : nullptr;
    case Inst::kIdInt3: return write(out, 0xCC, 1);
    default: return nullptr;
  }
}

}  // namespace

bool Encoder::has_room() const { return _bufferEnd - _bufferPtr >= room_needed; }

void Encoder::advance_to(uint8_t* end) {
  _bufferPtr = end;
  _section->buffer()._size = offset();
}

void Encoder::encode(asmjit::InstId instruction, const Operand& first, const Operand& second) {
  uint8_t* end = has_room() && !logger() ? write_instruction(_bufferPtr, instruction, first, second) : nullptr;
  if (end) return advance_to(end);
  x86::Assembler::emit(instruction, first, second);
}

void Encoder::append(uint64_t bytes, size_t count) {
  if (!has_room() && code()->growBuffer(&_section->buffer(), room_needed) != asmjit::kErrorOk) throw std::bad_alloc();
  advance_to(write(_bufferPtr, bytes, count));
}

}  // namespace hunch::jit::x64
