// Where corerun keeps its cache, and the commands that show and clear it.

#include <gmock/gmock.h>

#include <filesystem>

#include "runtime/cache_folder/cache_folder.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::runtime {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using testing::Outcome;
using testing::run_corerun;
using ::testing::StartsWith;

class CacheOptions : public ::testing::Test {
 protected:
  Outcome run(const std::vector<std::string>& arguments, std::vector<std::string> environment = {}) const {
    environment.insert(environment.begin(),
                       {"HOME=" + home.path(), "XDG_CACHE_HOME=", "HUNCH_CACHE=", "HUNCH_CACHE_LIMIT="});
    return run_corerun(arguments, environment);
  }

  std::string shown(std::vector<std::string> environment) const {
    return run({"--show-cache"}, std::move(environment)).out;
  }

  void add(std::string_view program, uint64_t key, size_t size_in_bytes) const {
    const std::unique_ptr<CacheFolder::Draft> draft = CacheFolder(root, program, key).begin();
    ASSERT_TRUE(draft && draft->append(std::vector<uint8_t>(size_in_bytes)) && draft->commit());
  }

  const testing::TemporaryDirectory home;
  const std::string root = home.path() + "/.cache/hunch";
};

TEST_F(CacheOptions, TheMostSpecificChoiceWins) {
  const std::string at = home.path();
  EXPECT_THAT(shown({}), StartsWith(root + ": 0 KB of at most 1024.0 MB"));
  EXPECT_THAT(shown({"XDG_CACHE_HOME=relative"}), StartsWith(root + ":"));
  EXPECT_THAT(shown({"XDG_CACHE_HOME=" + at + "/x"}), StartsWith(at + "/x/hunch:"));
  EXPECT_THAT(shown({"XDG_CACHE_HOME=" + at + "/x", "HUNCH_CACHE=" + at + "/é y"}), StartsWith(at + "/é y:"));
  EXPECT_THAT(run({"--show-cache", "--cache=" + at + "/z"}, {"HUNCH_CACHE=off"}).out, StartsWith(at + "/z:"));
  const Outcome relative = run({"--cache=near", "--show-cache"});
  EXPECT_THAT(relative.out + relative.err, HasSubstr(std::filesystem::current_path() / "near"));
  EXPECT_TRUE(std::filesystem::is_empty(at));
}

TEST_F(CacheOptions, ThereIsNoneIfItIsOffOrThereIsNoHome) {
  const std::string missing = home.path() + "/missing";
  for (const std::string& setting : std::vector<std::string>{"HUNCH_CACHE=off", "HOME=", "HOME=.", "HOME=" + missing})
    EXPECT_THAT(shown({setting}), StartsWith("There is no cache")) << setting;
  EXPECT_THAT(shown({"HOME=" + missing, "XDG_CACHE_HOME=" + missing + "/.cache"}), StartsWith("There is no cache"));
}

TEST_F(CacheOptions, TheLimitIsASize) {
  EXPECT_THAT(shown({"HUNCH_CACHE_LIMIT=500M"}), HasSubstr("at most 500.0 MB"));
  EXPECT_THAT(shown({"HUNCH_CACHE_LIMIT=64kB"}), HasSubstr("at most 64 KB"));
  EXPECT_THAT(shown({"HUNCH_CACHE_LIMIT=8GiB"}), HasSubstr("at most 8192.0 MB"));
  for (const std::string limit : {"500", "0M", "-1G", "1.5G", "M", "5X", "99999999999G"}) {
    const Outcome outcome = run({"--show-cache"}, {"HUNCH_CACHE_LIMIT=" + limit});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_EQ(outcome.err, "corerun: HUNCH_CACHE_LIMIT takes a size such as 500M or 2G, not '" + limit + "'\n");
  }
}

TEST_F(CacheOptions, ShowsEachProgramAndClearsOnlyItsOwnFiles) {
  add("csc", 1, 1 << 20);
  add("csc", 2, 1 << 20);
  add("My.App", 1, 8192);
  const std::string theirs = home.write(".cache/hunch/notes");
  EXPECT_THAT(shown({}), AllOf(ContainsRegex(" 2.0 MB +2 .* csc\n"), ContainsRegex(" 8 KB +1 .* My.App\n")));
  EXPECT_EQ(run({"--clear-cache"}).out, "Removed 2.0 MB from " + root + "\n");
  const std::vector<std::filesystem::path> left(std::filesystem::directory_iterator(root), {});
  EXPECT_THAT(left, ::testing::UnorderedElementsAre(theirs, root + "/CACHEDIR.TAG"));
}

TEST_F(CacheOptions, TheCommandsSayWhyAFolderIsNotUsed) {
  add("app", 1, 1);
  chmod(root.c_str(), 0777);
  for (const char* command : {"--show-cache", "--clear-cache"}) {
    const Outcome outcome = run({command});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, HasSubstr("is not used: others can write to " + root));
  }
  EXPECT_THAT(run({"--clear-cache", "app.dll"}).err, HasSubstr("take no assembly"));
  EXPECT_THAT(run({"--cache=", "app.dll"}).err, HasSubstr("--cache takes a folder or off"));
}

}  // namespace
}  // namespace hunch::runtime
