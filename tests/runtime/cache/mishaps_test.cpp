// Whatever befalls the cache costs only time, and prints nothing.

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <future>

#include "tests/runtime/cache/cached_app.h"

namespace hunch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::IsEmpty;

class CacheMishaps : public CachedApp {
 protected:
  void expect_quiet_success(const Outcome& outcome) const {
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(outcome.out, expected);
    EXPECT_EQ(outcome.err, "");
  }

  Outcome run_through(std::vector<std::string> launcher, const std::vector<std::string>& arguments = {"work"}) const {
    for (const std::string& word : command(arguments)) launcher.push_back(word);
    return run_plainly(launcher);
  }

  void expect_no_cache(const std::vector<std::string>& launcher = {}) const {
    expect_quiet_success(run_through(launcher));
    const CachedRun next = run({"work"}, launcher);
    EXPECT_EQ(next.supplied, 0);
    EXPECT_EQ(next.saved, 0);
  }

  // The superuser ignores a file's mode unless it gives up that power.
  static std::vector<std::string> obeying_modes() {
    if (geteuid() != 0) return {};
    return {"setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"};
  }

  const std::string expected = output_without_cache();
};

TEST_F(CacheMishaps, WithNoneALaterRunCompilesLittleAndNoProcessIsLeft) {
  const int first = run().saved;
  fs::remove_all(cache);
  ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  expect_quiet_success(run_through({}));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
  prctl(PR_SET_CHILD_SUBREAPER, 0);

  const CachedRun later = warm_up();
  EXPECT_EQ(later.out, expected);
  EXPECT_GT(later.supplied, first / 2);
}

TEST_F(CacheMishaps, AMissingHomeIsNotMade) {
  fs::remove(home);
  expect_no_cache();
  EXPECT_FALSE(fs::exists(home));
}

TEST_F(CacheMishaps, AReadOnlyHomeOrAFileInTheWay) {
  fs::permissions(home, fs::perms(0500));
  expect_no_cache(obeying_modes());
  EXPECT_TRUE(fs::is_empty(home));
  fs::permissions(home, fs::perms(0700));
  std::ofstream(home / ".cache") << "mine";
  expect_no_cache();
  EXPECT_EQ(read_file(home / ".cache"), "mine");
}

TEST_F(CacheMishaps, AReadOnlyCacheIsStillRead) {
  warm_up();
  const fs::path subfolder = entries().at(0).parent_path();
  for (const fs::path& folder : {cache, subfolder}) fs::permissions(folder, fs::perms(0500));
  install(built("app", "EDITED"), app_folder);
  const CachedRun edited = run({"work"}, obeying_modes());
  EXPECT_GT(edited.supplied, 0);
  EXPECT_EQ(edited.saved, 0);
  for (const fs::path& folder : {cache, subfolder}) fs::permissions(folder, fs::perms(0700));
}

TEST_F(CacheMishaps, ALimitOnFileSizes) {
  expect_no_cache({"prlimit", "--fsize=8192"});
  EXPECT_THAT(entries(), IsEmpty());
}

TEST_F(CacheMishaps, AFullDisk) {
  const auto with_home_of = [](const std::string& size) -> std::vector<std::string> {
    return {
        "unshare", "--map-root-user", "--mount", "sh", "-c", R"(mount -t tmpfs -o mode=700,$0 none "$HOME" && "$@")",
        size};
  };
  if (geteuid() != 0 || run_through(with_home_of("size=64m")).exit_code != 0) GTEST_SKIP() << "it cannot mount a disk";
  ASSERT_GT(run({"work"}, with_home_of("size=64m")).saved, 0);
  for (const char* size : {"size=4k", "size=16k", "nr_inodes=2", "nr_inodes=5"}) expect_no_cache(with_home_of(size));
}

TEST_F(CacheMishaps, ClosedStandardStreams) {
  EXPECT_EQ(run_through({"sh", "-c", R"("$@" <&- 2>&-)", "sh"}).out, expected);
  EXPECT_EQ(warm_up().out, expected);
}

TEST_F(CacheMishaps, ADamagedEntryIsPassedOverAndReplaced) {
  options = {"--stress=tiering"};
  ASSERT_GT(run().saved, 0);
  const fs::path entry = entries().at(0);
  const std::string whole = read_file(entry);
  const int whole_supply = run().supplied;
  const auto supply_from = [&](const std::string& contents) {
    for (const fs::path& file : entries()) fs::remove(file);
    std::ofstream(entry, std::ios::binary) << contents;
    fs::permissions(entry, fs::perms(0600));
    const CachedRun damaged = run();
    EXPECT_EQ(damaged.out, expected);
    EXPECT_THAT(damaged.err, ::testing::StartsWith("tier 0: "));
    return damaged.supplied;
  };
  ASSERT_EQ(supply_from(whole), whole_supply);

  // The ends hold the headers and the tables, so the flips are closest together there.
  std::vector<size_t> offsets;
  for (size_t distance = 1; distance < whole.size() / 16; distance *= 3)
    offsets.insert(offsets.end(), {distance - 1, whole.size() - distance});
  for (size_t sixteenth = 1; sixteenth < 16; sixteenth++) offsets.push_back(whole.size() * sixteenth / 16);
  // A record that tier 1 has superseded is never read, so damage there costs nothing. Any other has the entry removed.
  size_t noticed_count = 0;
  for (const size_t offset : offsets) {
    std::string flipped = whole;
    flipped[offset] = static_cast<char>(~flipped[offset]);
    const bool is_noticed = supply_from(flipped) < whole_supply;
    EXPECT_NE(fs::exists(entry), is_noticed) << "byte " << offset << " of " << whole.size();
    noticed_count += is_noticed ? 1 : 0;
  }
  EXPECT_GT(noticed_count, offsets.size() * 2 / 3);

  const size_t half = whole.size() / 2;
  for (const std::string& ruined :
       {std::string(), whole.substr(0, 9), whole.substr(0, half), whole.substr(0, whole.size() - 1),
        whole.substr(0, half) + std::string(whole.size() - half, '\0'), std::string(whole.rbegin(), whole.rend())}) {
    EXPECT_EQ(supply_from(ruined), 0);
    EXPECT_FALSE(fs::exists(entry));
  }
  EXPECT_GT(warm_up().supplied, whole_supply / 2);
}

TEST_F(CacheMishaps, AProcessIsKilledWhileItWrites) {
  const char* kill_writer = R"sh(
    "$@" & writes() { for file in /proc/$!/fd/*; do case $(readlink $file) in *.hunch/*) [ -s $file ] && return; esac; done; false; }
    until writes; do kill -0 $! || exit 1; done
    kill -KILL $!)sh";
  ASSERT_EQ(run_through({"sh", "-c", kill_writer, "sh"}, {"compile"}).exit_code, 0);
  for (const fs::path& file : entries()) EXPECT_EQ(file.extension(), ".draft");
  const CachedRun next = run();
  EXPECT_EQ(next.out, expected);
  EXPECT_EQ(next.supplied, 0);
  EXPECT_EQ(warm_up().out, expected);
}

TEST_F(CacheMishaps, AServerThatNeverExitsSavesItsCodeToo) {
  const char* kill_once_saved = R"sh(
    "$@" & until ls "$HOME"/.cache/hunch/*/*.code; do kill -0 $! || exit 1; sleep 0.05; done
    kill -KILL $!)sh";
  ASSERT_EQ(run_through({"sh", "-c", kill_once_saved, "sh"}, {"serve"}).exit_code, 0);
  EXPECT_GT(run().supplied, 0);
}

TEST_F(CacheMishaps, TwentyProcessesAtOnceWhileItIsCleared) {
  for (const bool is_cleared : {true, false, false}) {
    std::vector<std::future<Outcome>> runs(20);
    for (auto& each : runs) each = std::async(std::launch::async, [&] { return run_through({}); });
    while (is_cleared && runs.back().wait_for(std::chrono::milliseconds(5)) != std::future_status::ready)
      EXPECT_EQ(run_plainly({HUNCH_BUILD_DIR "/corerun", "--clear-cache"}).err, "");
    for (auto& each : runs) expect_quiet_success(each.get());
  }
  EXPECT_EQ(warm_up().out, expected);
  EXPECT_LT(entries().size(), 20);
}

TEST_F(CacheMishaps, WhatOthersCouldHaveWrittenIsNotRun) {
  warm_up();
  const std::vector<fs::path> files = entries();
  for (const fs::path& folder : {home, cache, files.at(0).parent_path()}) {
    fs::permissions(folder, fs::perms(0707));
    expect_no_cache();
    fs::permissions(folder, fs::perms(0700));
    if (geteuid() != 0) continue;
    ASSERT_EQ(chown(folder.c_str(), 65534, 0), 0);
    expect_no_cache();
    ASSERT_EQ(chown(folder.c_str(), 0, 0), 0);
  }
  for (const fs::path& file : files) fs::permissions(file, fs::perms(0660));
  EXPECT_EQ(run().supplied, 0);
}

TEST_F(CacheMishaps, TheLimitHoldsAndTheOldestProgramGoesFirst) {
  ASSERT_GT(run().saved, 0);
  const fs::path oldest = entries().at(0);
  const uintmax_t limit = (fs::file_size(oldest) / 1024 + 1) * 3 * 1024;
  environment.push_back(fmt::format("HUNCH_CACHE_LIMIT={}K", limit / 1024));
  std::string contents = read_file(app_folder / "app.dll");
  const size_t name = contents.find(std::string("\0app\0", 5));
  for (const char letter : {'b', 'c', 'd', 'e', 'f'}) {
    contents.at(name + 1) = letter;
    std::ofstream(app_folder / "app.dll", std::ios::binary) << contents;
    EXPECT_GT(run().saved, 0);
    uintmax_t total = 0;
    for (const fs::path& file : entries()) total += fs::file_size(file);
    EXPECT_LE(total, limit);
  }
  EXPECT_FALSE(fs::exists(oldest));
  EXPECT_GT(run().supplied, 0);
}

}  // namespace
}  // namespace hunch::testing
