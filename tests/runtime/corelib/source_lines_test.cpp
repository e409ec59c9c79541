#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::runtime {
namespace {

void compile(const std::string& assembly, std::string_view options) {
  const std::string command = fmt::format("cd '{}' && scripts/csc '{}' tests/runtime/corelib/source_lines.cs {}",
                                          HUNCH_SOURCE_DIR, assembly, options);
  EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(cert-env33-c): the compiler is a script of ours.
}

std::string lines_with(std::string_view options) {
  const testing::TemporaryDirectory folder;
  compile(folder.path() + "/app.dll", options);
  return testing::run_corerun({folder.path() + "/app.dll"}).out;
}

// The line that the old build gives once the new one has taken its place on disk.
std::string line_after_rebuild(const std::string& options) {
  const testing::TemporaryDirectory folder;
  compile(folder.path() + "/old/app.dll", options);
  compile(folder.path() + "/new/app.dll", options + " -d:MOVED");
  return testing::run_corerun({folder.path() + "/old/app.dll", folder.path() + "/new"}).out;
}

TEST(SourceLines, ComeFromASeparatePdb) { EXPECT_EQ(lines_with("-debug:portable"), "15 15\n"); }
TEST(SourceLines, ComeFromAnEmbeddedPdb) { EXPECT_EQ(lines_with("-debug:embedded"), "15 15\n"); }

TEST(SourceLines, NeverComeFromTheSeparatePdbOfALaterBuild) { EXPECT_EQ(line_after_rebuild("-debug:portable"), "0\n"); }
TEST(SourceLines, ComeFromTheEmbeddedPdbThatWasLoaded) { EXPECT_EQ(line_after_rebuild("-debug:embedded"), "15\n"); }

TEST(SourceLines, ComeFromAnEmbeddedPdbBesideTheClassLibrary) {
  namespace fs = std::filesystem;
  const testing::TemporaryDirectory folder;
  for (const fs::path& file : fs::directory_iterator(testing::framework_directory())) {
    if (file.extension() != ".json") fs::create_symlink(file, folder.path() / file.filename());
  }
  compile(folder.path() + "/app.dll", "-debug:embedded");
  folder.write(
      "app.runtimeconfig.json",
      R"({"runtimeOptions": {"includedFrameworks": [{"name": "Microsoft.NETCore.App", "version": "10.0.0"}]}})");
  EXPECT_EQ(testing::run_corerun({folder.path() + "/app.dll"}).out, "15 15\n");
}

}  // namespace
}  // namespace hunch::runtime
