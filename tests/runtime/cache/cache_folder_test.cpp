#include "runtime/cache_folder/cache_folder.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <functional>

#include "runtime/cache_folder/file_names.h"
#include "tests/support/paths.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr uid_t other_user = 65534;
constexpr size_t block = 4096;

std::span<const uint8_t> bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

bool add(const CacheFolder& folder, std::string_view text) {
  const std::unique_ptr<CacheFolder::Draft> draft = folder.begin();
  return draft && draft->append(bytes_of(text)) && draft->commit();
}

std::string text_of(const CacheFolder::Entry& entry) {
  std::vector<uint8_t> bytes(entry.file.size_in_bytes());
  EXPECT_TRUE(entry.file.read(0, bytes));
  return {bytes.begin(), bytes.end()};
}

std::vector<std::string> texts_in(const CacheFolder& folder) {
  std::vector<std::string> texts;
  for (const CacheFolder::Entry& entry : folder.entries()) texts.push_back(text_of(entry));
  return texts;
}

// Returns the wait status: 0 if `body` returned true.
int in_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

// From now on this process finds that no file system has O_TMPFILE, as on NFS.
bool forgo_unnamed_files() {
  sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter{std::size(steps), steps};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

void age(const fs::path& path, std::chrono::hours hours) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - hours);
}

class CacheFolderTest : public ::testing::Test {
 protected:
  fs::path newest_of(std::string_view program) const {
    return root / subfolder_name(program, 1) / CacheFolder(root, program, 1).entries().at(0).name;
  }

  std::vector<fs::path> all_files() const { return {fs::directory_iterator(subfolder), {}}; }

  void expect_unused() const {
    EXPECT_THAT(texts_in(folder), IsEmpty());
    EXPECT_EQ(folder.begin(), nullptr);
  }

  const testing::TemporaryDirectory home;
  const fs::path root = home.path() + "/.cache/hunch";
  const fs::path subfolder = root / subfolder_name("app", 1);
  const CacheFolder folder{root, "app", 1};
};

TEST_F(CacheFolderTest, CreatesNothingUntilItBegins) {
  EXPECT_THAT(texts_in(folder), IsEmpty());
  folder.note_used(new_entry_name());
  folder.remove(new_entry_name());
  folder.trim();
  EXPECT_TRUE(fs::is_empty(home.path()));
  EXPECT_NE(folder.begin(), nullptr);
  EXPECT_TRUE(fs::exists(root / "CACHEDIR.TAG"));
}

TEST_F(CacheFolderTest, GivesTheNewestFirstHoweverTheyWereUsed) {
  ASSERT_TRUE(add(folder, "old"));
  const fs::path old = newest_of("app");
  ASSERT_TRUE(add(folder, "new"));
  age(old, 48h);
  folder.note_used(old.filename());
  EXPECT_THAT(texts_in(folder), ElementsAre("new", "old"));
}

TEST_F(CacheFolderTest, ARemovedEntryStaysReadableToThoseWhoHaveIt) {
  ASSERT_TRUE(add(folder, "text"));
  const std::vector<CacheFolder::Entry> entries = folder.entries();
  folder.remove(entries.at(0).name);
  EXPECT_THAT(texts_in(folder), IsEmpty());
  EXPECT_EQ(text_of(entries[0]), "text");
}

TEST_F(CacheFolderTest, ProgramsAndKeysAreKeptApartWhateverTheirNames) {
  const std::string programs[] = {"",
                                  ".",
                                  "..",
                                  "../a",
                                  ".._a",
                                  "a/b",
                                  "é",
                                  std::string("a\0b", 3),
                                  "a",
                                  std::string(300, 'x'),
                                  std::string(301, 'x')};
  for (const std::string& program : programs) ASSERT_TRUE(add({root, program, 1}, program + "!"));
  for (const std::string& program : programs) {
    EXPECT_THAT(texts_in({root, program, 1}), ElementsAre(program + "!"));
    EXPECT_THAT(texts_in({root, program, 2}), IsEmpty());
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(root.parent_path()), {}), 1);
}

TEST_F(CacheFolderTest, ADraftIsInvisibleAndLeavesNothing) {
  std::unique_ptr<CacheFolder::Draft> draft = folder.begin();
  ASSERT_TRUE(draft->append(bytes_of("half")));
  EXPECT_THAT(texts_in(folder), IsEmpty());
  draft.reset();
  EXPECT_THAT(all_files(), IsEmpty());
}

TEST_F(CacheFolderTest, WithoutUnnamedFilesTrimmingRemovesTheDraftOfAKilledProcess) {
  const int status = in_child([&] {
    if (!forgo_unnamed_files() || !add(folder, "whole") || !folder.begin()->append(bytes_of("dropped"))) return false;
    const std::unique_ptr<CacheFolder::Draft> draft = folder.begin();
    return draft->append(bytes_of("half")) && raise(SIGKILL) == 0;
  });
  ASSERT_EQ(status, SIGKILL);
  EXPECT_THAT(texts_in(folder), ElementsAre("whole"));
  ASSERT_EQ(all_files().size(), 2);
  for (const fs::path& file : all_files()) age(file, 2h);
  folder.trim();
  EXPECT_THAT(all_files(), ElementsAre(newest_of("app")));
}

TEST_F(CacheFolderTest, WhatItMakesIsPrivateWhateverTheUmask) {
  for (const mode_t mask : {0, 0777}) {
    const mode_t usual = umask(mask);
    EXPECT_TRUE(add(folder, "text"));
    folder.trim();
    umask(usual);
    for (const fs::directory_entry& made : fs::recursive_directory_iterator(home.path()))
      EXPECT_EQ(made.status().permissions(), fs::perms(made.is_directory() ? 0700 : 0600)) << made.path();
    fs::remove_all(root.parent_path());
  }
}

TEST_F(CacheFolderTest, WhatOthersCanWriteIsNotUsed) {
  ASSERT_TRUE(add(folder, "text"));
  for (const fs::perms right : {fs::perms::group_write, fs::perms::others_write}) {
    for (const fs::path& path : {root, subfolder, newest_of("app")}) {
      fs::permissions(path, right, fs::perm_options::add);
      EXPECT_THAT(texts_in(folder), IsEmpty()) << path;
      EXPECT_EQ(folder.begin() == nullptr, fs::is_directory(path)) << path;
      fs::permissions(path, right, fs::perm_options::remove);
    }
  }
  EXPECT_THAT(texts_in(folder), ElementsAre("text"));
}

TEST_F(CacheFolderTest, AParentThatOthersCanWriteMustBeSticky) {
  ASSERT_TRUE(add(folder, "text"));
  const testing::TemporaryDirectory elsewhere;
  fs::create_symlink(root, elsewhere.path() + "/link");
  const CacheFolder linked(elsewhere.path() + "/link", "app", 1);
  chmod(home.path().c_str(), 0777);
  expect_unused();
  EXPECT_THAT(texts_in(linked), IsEmpty());
  chmod(home.path().c_str(), 01777);
  EXPECT_THAT(texts_in(folder), ElementsAre("text"));
  EXPECT_THAT(texts_in(linked), ElementsAre("text"));
}

TEST_F(CacheFolderTest, WhatAnotherUserOwnsIsNotUsed) {
  if (geteuid() != 0) GTEST_SKIP() << "only the superuser can give a file away";
  ASSERT_EQ(chown(home.path().c_str(), other_user, other_user), 0);
  expect_unused();
  EXPECT_TRUE(fs::is_empty(home.path()));
  ASSERT_EQ(chown(home.path().c_str(), 0, 0), 0);

  ASSERT_TRUE(add(folder, "text"));
  for (const fs::path& path : {root, subfolder, newest_of("app")}) {
    ASSERT_EQ(chown(path.c_str(), other_user, 0), 0);
    EXPECT_THAT(texts_in(folder), IsEmpty()) << path;
    ASSERT_EQ(chown(path.c_str(), 0, 0), 0);
  }
}

TEST_F(CacheFolderTest, LinksPipesAndFoldersAreNoEntries) {
  ASSERT_TRUE(add(folder, "text"));
  fs::create_symlink(newest_of("app"), subfolder / new_entry_name());
  ASSERT_EQ(mkfifo((subfolder / new_entry_name()).c_str(), 0600), 0);
  ASSERT_EQ(mkfifo((root / cache_usage_name).c_str(), 0600), 0);
  fs::create_directory(subfolder / new_entry_name());
  folder.trim();
  EXPECT_THAT(texts_in(folder), ElementsAre("text"));

  fs::rename(subfolder, root / "moved");
  fs::create_symlink("moved", subfolder);
  expect_unused();
}

TEST_F(CacheFolderTest, ALimitOnFileSizesRaisesNoSignal) {
  for (const rlim_t size : {0, 1000}) {
    const int status = in_child([&] {
      const rlimit limit{size, size};
      const std::unique_ptr<CacheFolder::Draft> draft = setrlimit(RLIMIT_FSIZE, &limit) == 0 ? folder.begin() : nullptr;
      const bool has_failed = draft && !draft->append(bytes_of(std::string(2000, 'x'))) && !draft->commit();
      folder.trim();
      return has_failed;
    });
    EXPECT_EQ(status, 0);
  }
  EXPECT_THAT(all_files(), IsEmpty());
}

TEST_F(CacheFolderTest, ADraftIsNoStandardStreamAndIsNotInherited) {
  const int status = in_child([&] {
    close_range(0, ~0U, 0);
    const std::unique_ptr<CacheFolder::Draft> draft = folder.begin();
    for (int number = 0; number < 16; number++) {
      const int flags = fcntl(number, F_GETFD);
      if (flags != -1 && (number <= STDERR_FILENO || flags != FD_CLOEXEC)) return false;
    }
    return draft != nullptr;
  });
  EXPECT_EQ(status, 0);
}

TEST_F(CacheFolderTest, TrimmingRemovesTheLeastRecentlyUsed) {
  const auto of = [&](std::string_view program) { return CacheFolder(root, program, 1, 32 * block); };
  auto hours = 100h;
  for (const char* program : {"a", "b", "c"}) {
    ASSERT_TRUE(add(of(program), std::string(10 * block, 'x')));
    age(newest_of(program), hours--);
    of(program).trim();
  }
  of("a").note_used(newest_of("a").filename());
  ASSERT_TRUE(add(of("d"), std::string(5 * block, 'x')));
  of("d").trim();
  for (const char* program : {"a", "c", "d"}) EXPECT_EQ(of(program).entries().size(), 1) << program;
  EXPECT_FALSE(fs::exists(root / subfolder_name("b", 1)));
  EXPECT_FALSE(add(of("e"), std::string(32 * block, 'x')));
}

TEST_F(CacheFolderTest, TrimmingCountsTheFilesOnlyWhenTheTallyIsOverTheLimitOrLost) {
  const CacheFolder small(root, "app", 1, 32 * block);
  ASSERT_TRUE(add(small, "text"));
  small.trim();
  fs::resize_file(newest_of("app"), 100 * block);
  small.trim();
  EXPECT_EQ(small.entries().size(), 1);
  fs::remove(root / cache_usage_name);
  small.trim();
  EXPECT_EQ(small.entries().size(), 0);
}

TEST_F(CacheFolderTest, TheUsersOwnFilesAreLeftAloneAndNotTagged) {
  const std::string theirs[] = {home.write(".cache/hunch/notes.code", std::string(9 * block, 'x')),
                                home.write(".cache/hunch/photos/" + new_entry_name()),
                                home.write(".cache/hunch/" + subfolder_name("app", 1) + "/notes")};
  for (const fs::path& path : {root, subfolder}) chmod(path.c_str(), 0755);
  ASSERT_TRUE(add(folder, "text"));
  folder.remove("notes");
  folder.remove("../notes.code");
  CacheFolder(root, "app", 1, 1).trim();
  EXPECT_THAT(texts_in(folder), IsEmpty());
  for (const std::string& path : theirs) EXPECT_TRUE(fs::exists(path)) << path;
  EXPECT_FALSE(fs::exists(root / "CACHEDIR.TAG"));
}

}  // namespace
}  // namespace hunch::runtime
