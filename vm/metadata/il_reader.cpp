#include "vm/metadata/il_reader.h"

#include <cstring>

#include "vm/failure.h"

namespace hunch::vm {
namespace {

template <typename T>
T read(std::span<const uint8_t> il, uint32_t& cursor) {
  if (cursor + sizeof(T) > il.size()) fail_invalid_il("an instruction runs past the end of the method");
  T value;
  std::memcpy(&value, &il[cursor], sizeof(T));
  cursor += sizeof(T);
  return value;
}

Il offset_opcode(Il first, int distance) { return static_cast<Il>(static_cast<int>(first) + distance); }

// Returns whether `code` is a short form.
bool read_short_form(std::span<const uint8_t> il, int code, IlInstruction& instruction) {
  const auto become = [&](Il opcode, int64_t operand) {
    instruction.opcode = opcode;
    instruction.operand = operand;
    return true;
  };
  const auto become_branch = [&](Il opcode) {
    const int64_t distance = int64_t{read<int8_t>(il, instruction.end)};
    return become(opcode, instruction.end + distance);
  };
  if (code >= 0x02 && code <= 0x05) return become(Il::Ldarg, code - 0x02);
  if (code >= 0x06 && code <= 0x09) return become(Il::Ldloc, code - 0x06);
  if (code >= 0x0A && code <= 0x0D) return become(Il::Stloc, code - 0x0A);
  if (code >= 0x0E && code <= 0x13)
    return become(offset_opcode(Il::Ldarg, code - 0x0E), read<uint8_t>(il, instruction.end));
  if (code >= 0x15 && code <= 0x1E) return become(Il::LdcI4, code - 0x16);
  if (code == 0x1F) return become(Il::LdcI4, read<int8_t>(il, instruction.end));
  if (code >= 0x2B && code <= 0x37) return become_branch(offset_opcode(Il::Br, code - 0x2B));
  return code == 0xDE && become_branch(Il::Leave);
}

int64_t read_operand(std::span<const uint8_t> il, IlInstruction& instruction) {
  using enum Il;
  uint32_t& cursor = instruction.end;
  if (instruction.is_branch()) {
    const int64_t distance = read<int32_t>(il, cursor);
    return cursor + distance;
  }
  if (instruction.is_in(Ldarg, Stloc)) return read<uint16_t>(il, cursor);
  if (instruction.has_token()) return read<uint32_t>(il, cursor);
  switch (instruction.opcode) {
    case LdcI4:
    case LdcR4: return read<int32_t>(il, cursor);
    case LdcI8:
    case LdcR8: return read<int64_t>(il, cursor);
    case Unaligned:
    case No: return read<uint8_t>(il, cursor);
    case Switch: {
      const uint64_t count = read<uint32_t>(il, cursor);
      if (cursor + count * 4 > il.size()) fail_invalid_il("a switch runs past the end of the method");
      cursor += count * 4;
      return static_cast<int64_t>(count);
    }
    default: return 0;
  }
}

}  // namespace

bool IlInstruction::falls_through() const {
  using enum Il;
  return opcode != Br && opcode != Leave && opcode != Ret && opcode != Throw && opcode != Rethrow &&
         opcode != Endfinally && opcode != Endfilter && opcode != Jmp;
}

bool IlInstruction::has_token() const {
  using enum Il;
  switch (opcode) {
    case Unbox:
    case Box:
    case Newarr:
    case Ldelema:
    case Refanyval:
    case Mkrefany:
    case Ldtoken:
    case Ldftn:
    case Ldvirtftn:
    case Initobj:
    case Constrained:
    case Sizeof: return true;
    default: return is_in(Jmp, Calli) || is_in(Callvirt, Isinst) || is_in(Ldfld, Stobj) || is_in(Ldelem, UnboxAny);
  }
}

IlInstruction read_il(std::span<const uint8_t> il, uint32_t offset) {
  constexpr int two_byte_prefix = 0xFE;
  IlInstruction instruction{Il::Nop, offset, offset, 0};
  int code = read<uint8_t>(il, instruction.end);
  if (read_short_form(il, code, instruction)) return instruction;
  if (code == two_byte_prefix) code = 0x100 + read<uint8_t>(il, instruction.end);
  instruction.opcode = static_cast<Il>(code);
  instruction.operand = read_operand(il, instruction);
  return instruction;
}

int64_t switch_target(std::span<const uint8_t> il, const IlInstruction& instruction, uint32_t index) {
  uint32_t cursor = instruction.offset + 5 + index * 4;
  return int64_t{instruction.end} + read<int32_t>(il, cursor);
}

void fail_invalid_il(const char* reason) {
  fail(FailureKind::InvalidProgram, std::string("Invalid IL: ") + reason + ".");
}

}  // namespace hunch::vm
