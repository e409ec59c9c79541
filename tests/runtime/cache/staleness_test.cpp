// Cached code is never run once something that it assumed has changed, and holds none of the program's data.

#include <fstream>
#include <thread>

#include "tests/runtime/cache/cached_app.h"

namespace hunch::testing {
namespace {

namespace fs = std::filesystem;

// With --stress=tiering the cache surely holds tier-1 code, with its inlinees. The other way is as a user runs, which
// is on top of the class library's image.
class CacheStaleness : public CachedApp, public ::testing::WithParamInterface<bool> {
 protected:
  CacheStaleness() {
    if (is_stressed()) options = {"--stress=tiering"};
    is_checked = is_stressed();
  }

  static bool is_stressed() { return GetParam(); }

  CachedRun warm_up_fully(const std::vector<std::string>& arguments = {"work"}) const {
    warm_up(arguments);
    CachedRun warm = run(arguments);
    EXPECT_TRUE(warm.optimized > 0 || !is_stressed());
    return warm;
  }

  // The first run finds only the old build's code, and the second the new one's too.
  void expect_new_result(const CachedRun& before, const std::vector<std::string>& arguments = {"work"}) const {
    const std::string expected = output_without_cache(arguments);
    EXPECT_NE(expected, before.out);
    for (int i = 0; i < 2; i++) {
      const CachedRun after = run(arguments);
      EXPECT_EQ(after.out, expected);
      if (is_checked || i > 0) {
        EXPECT_GT(after.supplied, is_checked ? before.supplied / 2 : 0);
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, CacheStaleness, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "Stressed" : "Usual"; });

TEST_P(CacheStaleness, EditingTheAppKeepsTheLibrariesCode) {
  const CachedRun before = warm_up_fully();
  install(built("app", "EDITED"), app_folder);
  const CachedRun after = run();
  EXPECT_EQ(after.out, output_without_cache());
  EXPECT_NE(after.out, before.out);
  EXPECT_LT(after.supplied, before.supplied);
  EXPECT_GT(after.supplied, before.supplied * (is_checked ? 9 : 5) / 10);
}

TEST_P(CacheStaleness, AnEditToALibraryOfALibraryIsSeen) {
  for (const char* edit : {"INLINEE", "CONSTANT", "DATA", "STRUCT_LAYOUT", "CLASS_LAYOUT", "OVERRIDE", "ENUM_SIZE"}) {
    SCOPED_TRACE(edit);
    fs::remove_all(cache);
    install(built("inner"), app_folder);
    const CachedRun before = warm_up_fully();
    install(built("inner", edit), app_folder);
    expect_new_result(before);
    install(built("inner"), app_folder);
    EXPECT_EQ(run().out, before.out);
  }
}

TEST_P(CacheStaleness, APatchThatKeepsTheSizeTheTimeAndTheVersionIdIsSeen) {
  const fs::path inner = app_folder / "inner.dll";
  const auto addend = static_cast<std::streamoff>(read_file(inner).find("\x44\x33\x22\x11"));
  // A large file that has not changed lately is known by its stamp, and is not hashed again.
  for (const uintmax_t size : {fs::file_size(inner), uintmax_t{2} << 20}) {
    fs::resize_file(inner, size);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    const CachedRun before = warm_up_fully();
    const fs::file_time_type time = fs::last_write_time(inner);
    std::fstream(inner, std::ios::in | std::ios::out).seekp(addend) << (size < 1 << 20 ? 'a' : 'b');
    fs::last_write_time(inner, time);
    expect_new_result(before);
  }
}

TEST_P(CacheStaleness, APlugInsOwnBuildOfALibraryIsSeen) {
  const fs::path folder = directory.path() + "/plug-in";
  for (const char* name : {"outer", "inner"}) install(built(name), folder);
  const CachedRun before = warm_up_fully({"plug-in", folder});
  for (const char* edit : {"INLINEE", "STRUCT_LAYOUT"}) {
    install(built("inner", edit), folder);
    expect_new_result(before, {"plug-in", folder});
  }
}

TEST_P(CacheStaleness, EachCopyOfAPlugInHasItsOwnCode) {
  const fs::path first = directory.path() + "/first";
  const fs::path second = directory.path() + "/second";
  for (const fs::path& folder : {first, second}) install(built("outer"), folder);
  install(built("inner"), first);
  install(built("inner", "STRUCT_LAYOUT"), second);
  const CachedRun before = warm_up_fully({"two plug-ins", first, second});
  EXPECT_EQ(before.out, output_without_cache({"two plug-ins", first, second}));
  expect_new_result(before, {"two plug-ins", second, first});
}

TEST_P(CacheStaleness, AnotherBuildThatTheProgramResolvesIsSeen) {
  fs::remove(app_folder / "inner.dll");
  const CachedRun before = warm_up_fully({"resolved", built("inner")});
  expect_new_result(before, {"resolved", built("inner", "STRUCT_LAYOUT")});
  expect_new_result(before, {"streamed", built("inner", "INLINEE")});
}

TEST_P(CacheStaleness, CodeForOtherInstructionsIsNotUsed) {
  EXPECT_NE(warm_up_fully({"vectors"}).out, "0\n");
  environment.emplace_back("DOTNET_EnableHWIntrinsic=0");
  const CachedRun without_vectors = run({"vectors"});
  EXPECT_EQ(without_vectors.out, "0\n");
  EXPECT_EQ(without_vectors.supplied, 0);
}

TEST_P(CacheStaleness, AGuessFromEarlierRunsIsRevised) {
  // Tier 1 is compiled in the background, so it may take a few runs to reach the cache.
  CachedRun dogs = warm_up({"guess", "dogs"});
  for (int tries = 0; tries < 10 && dogs.optimized == 0; tries++) dogs = run({"guess", "dogs"});
  ASSERT_GT(dogs.optimized, 0);
  const CachedRun hens = run({"guess", "hens"});
  EXPECT_GT(hens.optimized, 0);
  EXPECT_EQ(hens.out, "guessed later\n");
}

TEST_P(CacheStaleness, NoSecretIsKept) {
  const std::string text = "5ec2e7c0ffee9d41";
  const uint64_t number = std::stoull(text, nullptr, 16);
  environment.push_back("SECRET=" + text);
  const CachedRun before = warm_up_fully({"secret"});
  EXPECT_GT(before.optimized, 0);

  std::string wide;
  for (const char letter : text) wide += {letter, '\0'};
  const std::string bytes(reinterpret_cast<const char*>(&number), sizeof number);
  for (const fs::path& file : entries()) {
    const std::string contents = read_file(file);
    for (const std::string& form : {text, wide, bytes}) EXPECT_EQ(contents.find(form), std::string::npos);
  }
  environment.back() = "SECRET=0123456789abcdef";
  expect_new_result(before, {"secret"});
}

}  // namespace
}  // namespace hunch::testing
