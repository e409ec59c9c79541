#pragma once

#include <asmjit/x86.h>

namespace hunch::jit::x64 {

namespace x86 = asmjit::x86;

// asmjit's assembler, with a short cut for the few integer instructions that most code consists of. It writes the bytes
// that asmjit would, several times as fast, and leaves to asmjit every other form, and all code that is being listed.
class Encoder : public x86::Assembler {
 public:
  template <typename... Operands>
  void emit(asmjit::InstId instruction, const Operands&... operands) {
    if constexpr (sizeof...(operands) <= 2) {
      encode(instruction, to_operand(operands)...);
    } else {
      x86::Assembler::emit(instruction, operands...);
    }
  }

#define HUNCH_BY_NAME(name, Name)            \
  template <typename... Operands>            \
  void name(const Operands&... operands) {   \
    emit(x86::Inst::kId##Name, operands...); \
  }
  // clang-format off
  HUNCH_BY_NAME(mov, Mov)   HUNCH_BY_NAME(lea, Lea)     HUNCH_BY_NAME(add, Add)   HUNCH_BY_NAME(sub, Sub)
  HUNCH_BY_NAME(xor_, Xor)  HUNCH_BY_NAME(cmp, Cmp)     HUNCH_BY_NAME(test, Test) HUNCH_BY_NAME(push, Push)
  HUNCH_BY_NAME(pop, Pop)   HUNCH_BY_NAME(leave, Leave) HUNCH_BY_NAME(ret, Ret)   HUNCH_BY_NAME(int3, Int3)
#undef HUNCH_BY_NAME

  // Appends the lowest `count` bytes.
  void append(uint64_t bytes, size_t count);
  // clang-format on

 private:
  static const asmjit::Operand_& to_operand(const asmjit::Operand_& operand) { return operand; }
  static asmjit::Imm to_operand(int64_t value) { return value; }

  void encode(asmjit::InstId instruction, const asmjit::Operand_& first = none, const asmjit::Operand_& second = none);
  bool has_room() const;
  void advance_to(uint8_t* end);

  static constexpr asmjit::Operand none{};
};

}  // namespace hunch::jit::x64
