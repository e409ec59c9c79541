#pragma once

#include <cstdint>
#include <span>

namespace hunch::vm {

// IL's opcodes by their encodings; two-byte ones are 0x100 plus the second byte. Short forms and those with an implied
// operand are left out, because the reader turns them into the general form.
// clang-format off
enum class Il : uint16_t {
  Nop = 0x00, Break, Ldnull = 0x14, LdcI4 = 0x20, LdcI8, LdcR4, LdcR8, Dup = 0x25, Pop, Jmp, Call, Calli, Ret,
  Br = 0x38, Brfalse, Brtrue, Beq, Bge, Bgt, Ble, Blt, BneUn, BgeUn, BgtUn, BleUn, BltUn, Switch,
  LdindI1, LdindU1, LdindI2, LdindU2, LdindI4, LdindU4, LdindI8, LdindI, LdindR4, LdindR8, LdindRef,
  StindRef, StindI1, StindI2, StindI4, StindI8, StindR4, StindR8,
  Add, Sub, Mul, Div, DivUn, Rem, RemUn, And, Or, Xor, Shl, Shr, ShrUn, Neg, Not,
  ConvI1, ConvI2, ConvI4, ConvI8, ConvR4, ConvR8, ConvU4, ConvU8,
  Callvirt, Cpobj, Ldobj, Ldstr, Newobj, Castclass, Isinst, ConvRUn,
  Unbox = 0x79, Throw, Ldfld, Ldflda, Stfld, Ldsfld, Ldsflda, Stsfld, Stobj,
  ConvOvfI1Un, ConvOvfI2Un, ConvOvfI4Un, ConvOvfI8Un, ConvOvfU1Un, ConvOvfU2Un, ConvOvfU4Un, ConvOvfU8Un,
  ConvOvfIUn, ConvOvfUUn, Box, Newarr, Ldlen, Ldelema,
  LdelemI1, LdelemU1, LdelemI2, LdelemU2, LdelemI4, LdelemU4, LdelemI8, LdelemI, LdelemR4, LdelemR8, LdelemRef,
  StelemI, StelemI1, StelemI2, StelemI4, StelemI8, StelemR4, StelemR8, StelemRef, Ldelem, Stelem, UnboxAny,
  ConvOvfI1 = 0xB3, ConvOvfU1, ConvOvfI2, ConvOvfU2, ConvOvfI4, ConvOvfU4, ConvOvfI8, ConvOvfU8,
  Refanyval = 0xC2, Ckfinite, Mkrefany = 0xC6,
  Ldtoken = 0xD0, ConvU2, ConvU1, ConvI, ConvOvfI, ConvOvfU, AddOvf, AddOvfUn, MulOvf, MulOvfUn, SubOvf, SubOvfUn,
  Endfinally, Leave, StindI = 0xDF, ConvU,
  Arglist = 0x100, Ceq, Cgt, CgtUn, Clt, CltUn, Ldftn, Ldvirtftn,
  Ldarg = 0x109, Ldarga, Starg, Ldloc, Ldloca, Stloc, Localloc,
  Endfilter = 0x111, Unaligned, Volatile, Tail, Initobj, Constrained, Cpblk, Initblk, No, Rethrow,
  Sizeof = 0x11C, Refanytype, Readonly,
};
// clang-format on

constexpr size_t il_opcode_limit = 0x200;

struct IlInstruction {
  Il opcode;
  uint32_t offset;
  uint32_t end;     // The offset of the next instruction.
  int64_t operand;  // A number, a token, a float's bits, the offset that a branch goes to, or a switch's case count.

  uint32_t token() const { return static_cast<uint32_t>(operand); }
  constexpr bool is_in(Il first, Il last) const { return opcode >= first && opcode <= last; }
  // Its position in a run of opcodes that starts at `first`.
  int index_from(Il first) const { return static_cast<int>(opcode) - static_cast<int>(first); }
  constexpr bool is_branch() const { return is_in(Il::Br, Il::BltUn) || opcode == Il::Leave; }
  constexpr bool falls_through() const;
  constexpr bool has_token() const;  // It is then the last four bytes.
};

constexpr bool IlInstruction::falls_through() const {
  using enum Il;
  return opcode != Br && opcode != Leave && opcode != Ret && opcode != Throw && opcode != Rethrow &&
         opcode != Endfinally && opcode != Endfilter && opcode != Jmp;
}

constexpr bool IlInstruction::has_token() const {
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

// Fails with InvalidProgram if the instruction runs off the end. An unknown opcode comes back with no operand.
IlInstruction read_il(std::span<const uint8_t> il, uint32_t offset);

int64_t switch_target(std::span<const uint8_t> il, const IlInstruction& instruction, uint32_t index);

[[noreturn]] void fail_invalid_il(const char* reason);

}  // namespace hunch::vm
