#include <gmock/gmock.h>

#include "jit/codegen/macro_assembler.h"

namespace hunch::jit {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// A jump over another and `gap` bytes more, which has 10 bytes to go itself.
void emit_nested_jumps(MacroAssembler& assembler, int gap, bool aligns = false) {
  const CodeLabel outer = assembler.new_label();
  const CodeLabel inner = assembler.new_label();
  assembler.jump(outer);
  assembler.jump(inner);
  for (int i = 0; i < gap; i++) {
    if (i == 10) assembler.bind(inner);
    assembler.trap();
  }
  if (aligns) assembler.align_loop();
  assembler.bind(outer);
}

std::vector<bool> survey(int gap, bool aligns = false) {
  const std::unique_ptr<MacroAssembler> assembler = make_assembler({.surveys_jumps = true});
  emit_nested_jumps(*assembler, gap, aligns);
  return assembler->find_short_jumps();
}

TEST(ShortJumps, CountOnThoseThatTheyPassBeingShort) {
  EXPECT_THAT(survey(125), ElementsAre(true, true));
  EXPECT_THAT(survey(126), ElementsAre(false, true));
}

TEST(ShortJumps, AllowForTheLongestPadding) {
  EXPECT_THAT(survey(62, true), ElementsAre(true, true));
  EXPECT_THAT(survey(63, true), ElementsAre(false, true));
}

TEST(ShortJumps, AreNotSoughtUnlessAskedFor) {
  const std::unique_ptr<MacroAssembler> assembler = make_assembler({});
  emit_nested_jumps(*assembler, 20);
  EXPECT_THAT(assembler->find_short_jumps(), IsEmpty());
}

TEST(ShortJumps, GetTheirDistances) {
  const std::vector<bool> both = {true, true};
  const std::unique_ptr<MacroAssembler> assembler = make_assembler({.short_jumps = &both});
  emit_nested_jumps(*assembler, 125);
  ASSERT_TRUE(assembler->settle_short_jumps());
  EXPECT_THAT(assembler->finish().bytes.first(4), ElementsAre(0xEB, 127, 0xEB, 10));
}

TEST(ShortJumps, SayWhenOneDoesNotReach) {
  const std::vector<bool> both = {true, true};
  const std::unique_ptr<MacroAssembler> assembler = make_assembler({.short_jumps = &both});
  emit_nested_jumps(*assembler, 126);
  EXPECT_FALSE(assembler->settle_short_jumps());
}

}  // namespace
}  // namespace hunch::jit
