// What spares a run the compiler, besides its own earlier code: the class library's image, and the other core.

#include <fmt/core.h>

#include <fstream>

#include "tests/runtime/cache/cached_app.h"

namespace hunch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using CachedStartUp = CachedApp;

TEST_F(CachedStartUp, CodeIsBoundAheadWithoutLoadingAnAssembly) {
  environment.emplace_back("DOTNET_PROCESSOR_COUNT=2");
  const std::string expected = output_without_cache({"late"});
  ASSERT_THAT(expected, StartsWith("False "));
  const CachedRun warm = warm_up({"late"});
  EXPECT_EQ(warm.out, expected);
  EXPECT_THAT(warm.err, ContainsRegex("bound ahead: [1-9]"));
}

TEST_F(CachedStartUp, TheLibraryImageServesAFirstRunAndDamageToItCostsOnlyTime) {
  is_checked = false;
  const std::string expected = output_without_cache();
  const fs::path installation = directory.path() + "/hunch";
  fs::create_directories(installation / "precompiled");
  fs::copy_file(HUNCH_BUILD_DIR "/corerun", installation / "corerun");
  const std::string profile = fmt::format("precompiled/common-{}.profile", tested_release());
  const std::string image = fmt::format("precompiled/library-{}.image", tested_release());
  fs::copy_file(HUNCH_BUILD_DIR "/" + profile, installation / profile);
  const auto run_installed = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {installation / "corerun", "--clr-path=" + framework_directory(), "--cache=off"});
    return run_plainly(words);
  };
  const std::string app = app_folder / "app.dll";
  EXPECT_THAT(run_installed({"--stats", app, "work"}).err, HasSubstr("library: not used, since No such file"));

  ASSERT_THAT(run_installed({"--precompile-library"}).out, HasSubstr(image + ": "));
  const Outcome first = run_installed({"--stats", app, "work"});
  EXPECT_EQ(first.out, expected);
  EXPECT_THAT(first.err, ContainsRegex("library: [0-9]+ methods, of which [3-9][0-9][0-9] bound and 0 declined"));

  std::fstream(installation / image, std::ios::in | std::ios::out).seekp(20'000) << std::string(50'000, 'x');
  const Outcome damaged = run_installed({app, "work"});
  EXPECT_EQ(damaged.out, expected);
  EXPECT_EQ(damaged.err, "");
}

}  // namespace
}  // namespace hunch::testing
