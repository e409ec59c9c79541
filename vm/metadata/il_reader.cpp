#include "vm/metadata/il_reader.h"

#include <array>
#include <cstring>

#include "vm/failure.h"

namespace hunch::vm {
namespace {

constexpr uint32_t two_byte_prefix = 0xFE;

// How an instruction is encoded. Its operand is `implied`, plus what follows the opcode, plus its end if it branches.
struct Form {
  Il opcode;
  uint8_t operand_size;
  bool is_signed;
  int8_t implied;
  bool is_branch;
};

constexpr Il offset_opcode(Il first, int distance) { return static_cast<Il>(static_cast<int>(first) + distance); }

constexpr Form form_of(int code) {
  using enum Il;
  const auto implying = [](Il opcode, int operand) { return Form{opcode, 0, false, static_cast<int8_t>(operand)}; };
  if (code >= 0x02 && code <= 0x05) return implying(Ldarg, code - 0x02);
  if (code >= 0x06 && code <= 0x09) return implying(Ldloc, code - 0x06);
  if (code >= 0x0A && code <= 0x0D) return implying(Stloc, code - 0x0A);
  if (code >= 0x0E && code <= 0x13) return {offset_opcode(Ldarg, code - 0x0E), 1};
  if (code >= 0x15 && code <= 0x1E) return implying(LdcI4, code - 0x16);
  if (code == 0x1F) return {LdcI4, 1, true};
  if (code >= 0x2B && code <= 0x37) return {offset_opcode(Br, code - 0x2B), 1, true, 0, true};
  if (code == 0xDE) return {Leave, 1, true, 0, true};

  const IlInstruction general{static_cast<Il>(code)};
  const Il opcode = general.opcode;
  if (general.is_branch()) return {opcode, 4, true, 0, true};
  if (general.is_in(Ldarg, Stloc)) return {opcode, 2};
  if (general.has_token() || opcode == Switch) return {opcode, 4};
  if (opcode == LdcI4 || opcode == LdcR4) return {opcode, 4, true};
  if (opcode == LdcI8 || opcode == LdcR8) return {opcode, 8};
  return opcode == Unaligned || opcode == No ? Form{opcode, 1} : Form{opcode};
}

constexpr std::array<Form, il_opcode_limit> forms = [] {
  std::array<Form, il_opcode_limit> all{};
  for (uint32_t code = 0; code < il_opcode_limit; code++) all[code] = form_of(static_cast<int>(code));
  return all;
}();

void require_bytes(std::span<const uint8_t> il, uint64_t end) {
  if (end > il.size()) fail_invalid_il("an instruction runs past the end of the method");
}

// The processor could not predict a branch on the size.
int64_t read_operand(std::span<const uint8_t> bytes, const Form& form) {
  uint64_t word = 0;
  if (bytes.size() >= sizeof word) {
    std::memcpy(&word, bytes.data(), sizeof word);
  } else {
    for (size_t i = 0; i < form.operand_size; i++) word |= uint64_t{bytes[i]} << 8 * i;
  }
  const uint64_t mask = (uint64_t{1} << 4 * form.operand_size << 4 * form.operand_size) - 1;
  const uint64_t sign = (mask ^ mask >> 1) * static_cast<uint64_t>(form.is_signed);
  return static_cast<int64_t>(((word & mask) ^ sign) - sign);
}

}  // namespace

IlInstruction read_il(std::span<const uint8_t> il, uint32_t offset) {
  uint32_t cursor = offset;
  require_bytes(il, uint64_t{cursor} + 1);
  uint32_t code = il[cursor++];
  if (code == two_byte_prefix) {
    require_bytes(il, cursor + 1);
    code = 0x100 + il[cursor++];
  }
  const Form& form = forms[code];
  uint32_t end = cursor + form.operand_size;
  require_bytes(il, end);
  const int64_t operand =
      form.implied + read_operand(il.subspan(cursor), form) + int64_t{end} * static_cast<int64_t>(form.is_branch);
  if (form.opcode == Il::Switch) {
    if (end + 4 * operand > std::ssize(il)) fail_invalid_il("a switch runs past the end of the method");
    end += 4 * operand;
  }
  return {form.opcode, offset, end, operand};
}

int64_t switch_target(std::span<const uint8_t> il, const IlInstruction& instruction, uint32_t index) {
  const uint32_t start = instruction.offset + 5 + index * 4;
  require_bytes(il, start + 4);
  return int64_t{instruction.end} + read_operand(il.subspan(start), forms[static_cast<size_t>(Il::Br)]);
}

void fail_invalid_il(const char* reason) {
  fail(FailureKind::InvalidProgram, std::string("Invalid IL: ") + reason + ".");
}

}  // namespace hunch::vm
