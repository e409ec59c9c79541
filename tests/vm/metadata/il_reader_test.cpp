#include "vm/metadata/il_reader.h"

#include <gtest/gtest.h>

#include <vector>

#include "vm/failure.h"

namespace hunch::vm {
namespace {

IlInstruction read(const std::vector<uint8_t>& il, uint32_t offset = 0) { return read_il(il, offset); }

TEST(IlReader, TurnsShortFormsIntoGeneralOnes) {
  EXPECT_EQ(read({0x15}).opcode, Il::LdcI4);
  EXPECT_EQ(read({0x15}).operand, -1);
  EXPECT_EQ(read({0x13, 200}).opcode, Il::Stloc);
  EXPECT_EQ(read({0x13, 200}).operand, 200);
  EXPECT_EQ(read({0xFE, 0x0E, 0x00, 0x01}).operand, 256);
}

TEST(IlReader, GivesABranchItsTarget) {
  const IlInstruction branch = read({0x00, 0x00, 0x37, 0xFD}, 2);
  EXPECT_EQ(branch.opcode, Il::BltUn);
  EXPECT_EQ(branch.operand, 1);
}

TEST(IlReader, CountsSwitchTargetsFromTheEndOfTheTable) {
  const std::vector<uint8_t> il = {0x45, 2, 0, 0, 0, 0, 0, 0, 0, 0xF3, 0xFF, 0xFF, 0xFF, 0x2A};
  EXPECT_EQ(switch_target(il, read(il), 0), 13);
  EXPECT_EQ(switch_target(il, read(il), 1), 0);
}

TEST(IlReader, RefusesWhatRunsPastTheEnd) {
  EXPECT_THROW(read({0x20, 1, 2}), vm::Failure);
  EXPECT_THROW(read({0xFE}), vm::Failure);
  EXPECT_THROW(read({0x45, 0xFF, 0xFF, 0xFF, 0xFF}), vm::Failure);
}

}  // namespace
}  // namespace hunch::vm
