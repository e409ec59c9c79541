#include "jit/x64/encoder.h"

#include <gtest/gtest.h>

#include <vector>

#include "jit/x64/assembler.h"

namespace hunch::jit::x64 {
namespace {

namespace Inst = x86::Inst;
using asmjit::Operand;

std::vector<Operand> registers_of(uint32_t size) {
  std::vector<Operand> all;
  for (uint32_t id = 0; id < 16; id++) all.push_back(sized(x86::gpq(id), size));
  return all;
}

std::vector<Operand> places_of(uint32_t size) {
  std::vector<Operand> all = registers_of(size);
  for (uint32_t base = 0; base < 16; base++) {
    for (const int32_t offset : {0, 127, 128, -128, -129}) all.push_back(x86::ptr(x86::gpq(base), offset, size));
    for (const uint32_t index : {0, 5, 12, 13})
      all.push_back(x86::ptr(x86::gpq(base), x86::gpq(index), index % 4, index == 5 ? 8 : 0, size));
  }
  for (const uint64_t address : {0x10, 0x7FFFFFF8}) all.push_back(x86::ptr_abs(address, size));
  return all;
}

class EncoderTest : public ::testing::Test {
 protected:
  EncoderTest() {
    for (asmjit::CodeHolder& holder : holders_) holder.init(asmjit::Environment(asmjit::Arch::kX64));
    holders_[0].attach(&ours_);
    holders_[1].attach(&theirs_);
  }

  void compare(asmjit::InstId instruction, const Operand& first = {}, const Operand& second = {}) {
    const size_t start = theirs_.offset();
    if (theirs_.emit(instruction, first, second) != asmjit::kErrorOk) return;
    ours_.emit(instruction, first, second);
    const auto newest = [start](const x86::Assembler& as) {
      return std::vector(as.bufferData() + start, as.bufferPtr());
    };
    if (!HasFailure()) {
      EXPECT_EQ(newest(ours_), newest(theirs_));
    }
    compared_count++;
  }

  size_t compared_count = 0;

 private:
  asmjit::CodeHolder holders_[2];
  Encoder ours_;
  x86::Assembler theirs_;
};

TEST_F(EncoderTest, WritesWhatAsmjitDoes) {
  using namespace Inst;
  for (const uint32_t size : {1, 2, 4, 8}) {
    const std::vector<Operand> registers = registers_of(size);
    for (const Operand& place : places_of(size)) {
      for (const asmjit::InstId id : {kIdMov, kIdAdd, kIdOr, kIdAnd, kIdSub, kIdXor, kIdCmp, kIdTest, kIdLea, kIdShr}) {
        for (const size_t number : {0, 3, 4, 7, 8, 13}) {
          compare(id, place, registers[number]);
          compare(id, registers[number], place);
        }
        for (const int64_t value : {0L, 1L, 9L, -1L, 127L, 128L, -129L, 0x7FFFFFFFL, 0xFFFFFFFFL, 1L << 40})
          compare(id, place, asmjit::Imm(value));
      }
      for (const asmjit::InstId id : {kIdInc, kIdDec, kIdPush, kIdPop}) compare(id, place);
      if (size == 8) compare(kIdCall, place);
      for (const Operand& wider : {Operand(x86::ecx), Operand(x86::r9d), Operand(x86::r9)}) {
        if (size < 4) compare(kIdMovzx, wider, place);
      }
    }
  }
  for (const asmjit::InstId id : {kIdLeave, kIdRet, kIdInt3}) compare(id);
  EXPECT_GT(compared_count, 50'000);
}

}  // namespace
}  // namespace hunch::jit::x64
