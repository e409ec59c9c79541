#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "base/files.h"
#include "runtime/debugger/find_statements.h"
#include "tests/support/paths.h"
#include "vm/failure.h"

namespace hunch::runtime::debugger {
namespace {

// Its paths are those of a build on another machine.
const std::vector<uint8_t>& symbols_of_steps() {
  static const std::vector<uint8_t> bytes = [] {
    const testing::TemporaryDirectory folder;
    const std::string command = fmt::format(
        "cd '{0}' && scripts/csc '{1}/steps.dll' tests/debugger/programs/steps.cs scripts/implicit_usings.cs "
        "-target:library -optimize- -debug:portable -warn:0 '-pathmap:{0}=/_'",
        HUNCH_SOURCE_DIR, folder.path());
    EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(cert-env33-c): the compiler is a script of ours.
    return read_file(folder.path() + "/steps.pdb");
  }();
  return bytes;
}

TEST(Symbols, AFileThatHasMovedIsFoundByTheEndOfItsPath) {
  const PortablePdb pdb(symbols_of_steps());
  const std::optional<uint32_t> document = find_document(pdb, R"(C:\work\programs\steps.cs)");
  EXPECT_EQ(pdb.documents().at(document.value_or(UINT32_MAX)), "/_/tests/debugger/programs/steps.cs");
  EXPECT_FALSE(find_document(pdb, "/work/programs/more_steps.cs"));
}

TEST(Symbols, AColumnChoosesAmongTheStatementsOfALine) {
  const PortablePdb pdb(symbols_of_steps());
  const uint32_t document = find_document(pdb, "steps.cs").value_or(UINT32_MAX);
  constexpr uint32_t line = 17;  // if (depth == 0) return 0;
  EXPECT_EQ(find_line(pdb, document, line, 0).at(0).point.column, 9U);
  EXPECT_EQ(find_line(pdb, document, line, 28).at(0).point.column, 25U);
}

// Whatever is accepted can be asked anything, which happens where no failure could be reported.
TEST(Symbols, DamageIsRefusedAtOnceOrNotAtAll) {
  size_t refused = 0;
  const std::vector<uint8_t>& whole = symbols_of_steps();
  for (size_t place = 0; place < 2500; place++) {
    std::vector<uint8_t> damaged = whole;
    damaged.at(place) ^= 1 << place % 8 | (place % 3 == 0 ? 0xC0 : 0);
    std::optional<PortablePdb> pdb;
    try {
      pdb.emplace(std::move(damaged));
    } catch (const vm::Failure&) {
      refused++;
      continue;
    }
    for (vm::Token method = 1; method <= pdb->methods().size(); method++) {
      for (const SequencePoint& point : pdb->methods()[method - 1].points) {
        EXPECT_LT(pdb->find(method)->place_of(point.il_offset)->document, pdb->documents().size());
        EXPECT_NO_THROW(pdb->locals_at(method, point.il_offset));
        EXPECT_NO_THROW(pdb->is_hoisted_local_in_scope(method, 1, point.il_offset));
      }
    }
  }
  EXPECT_GT(refused, 100U);
}

}  // namespace
}  // namespace hunch::runtime::debugger
