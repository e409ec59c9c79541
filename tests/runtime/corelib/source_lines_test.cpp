#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::runtime {
namespace {

std::string lines_with(std::string_view kind_of_symbols) {
  const testing::TemporaryDirectory folder;
  const std::string app = folder.path() + "/app.dll";
  const std::string command = fmt::format("cd '{}' && scripts/csc '{}' tests/runtime/corelib/source_lines.cs -debug:{}",
                                          HUNCH_SOURCE_DIR, app, kind_of_symbols);
  EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(cert-env33-c): the compiler is a script of ours.
  return testing::run_corerun({app}).out;
}

TEST(SourceLines, ComeFromASeparatePdb) { EXPECT_EQ(lines_with("portable"), "11 11\n"); }
TEST(SourceLines, ComeFromAnEmbeddedPdb) { EXPECT_EQ(lines_with("embedded"), "11 11\n"); }

}  // namespace
}  // namespace hunch::runtime
