#include <filesystem>

#include "tests/runtime/api/unruly_host.h"
#include "tests/support/corerun.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;

class Profiles : public LivelyHost {
 protected:
  void restart_from(const std::string& profile) {
    HunchOptions options = default_options();
    options.profile_path = profile.c_str();
    restart(options);
  }

  // No method is Okapi's own, so a profile has that name only for what a call site has seen.
  bool saves_okapi(const std::string& profile) const {
    EXPECT_OK(hunch_save_profile(runtime, profile.c_str()));
    return read_file(profile).find("Okapi") != std::string::npos;
  }

  // Methods move up in the background, so how many calls that takes is not known.
  bool learns_of_okapi(const char* animal_class, const std::string& profile) const {
    HunchObject* animal = make(animal_class);
    bool has_learned = false;
    for (int turn = 0; turn < 2000 && !has_learned && !HasFailure(); turn++) {
      EXPECT_EQ(call("CountLegs", {hunch_object(animal)}).as.integer, 80'000);
      has_learned = saves_okapi(profile);
    }
    // The method has its probes by now, and so many more calls make it hot.
    for (int turn = 0; turn < 10; turn++) call("CountLegs", {hunch_object(animal)});
    EXPECT_OK(hunch_release(animal));
    return saves_okapi(profile);
  }

  const TemporaryDirectory folder;
  const std::string first = folder.path() + "/first.profile";
  const std::string second = folder.path() + "/second.profile";
};

TEST_F(Profiles, ALaterRunStartsFromWhatAScriptsCallSitesSaw) {
  restart_from(first);
  EXPECT_FALSE(saves_okapi(first));
  ASSERT_TRUE(learns_of_okapi("Okapi", first));

  restart_from(first);
  for (int build = 0; build < 2; build++) {
    std::filesystem::remove(second);
    EXPECT_FALSE(saves_okapi(second));
    EXPECT_TRUE(learns_of_okapi("Animal", second));
    EXPECT_OK(hunch_unload_context(context));
    load_into();
  }
  EXPECT_EQ(log(), "");
}

TEST_F(Profiles, WhatTheFileKnowsOfAnUnloadedScriptIsKept) {
  ASSERT_TRUE(learns_of_okapi("Okapi", first));
  EXPECT_OK(hunch_unload_context(context));
  EXPECT_TRUE(saves_okapi(first));
}

TEST_F(Profiles, ADamagedOneIsLoggedAndReplaced) {
  folder.write("first.profile", "HUNCHPRF and then nonsense");
  restart_from(first);
  EXPECT_THAT(log(), HasSubstr("first.profile is ignored"));
  const std::string logged = log();
  EXPECT_OK(hunch_save_profile(runtime, first.c_str()));
  restart_from(first);
  EXPECT_EQ(log(), logged);
}

TEST_F(Profiles, BadPathsAreRefused) {
  const std::string notes = folder.write("notes.txt", "mine");
  EXPECT_FAILS(hunch_save_profile(runtime, notes.c_str()), HUNCH_IO_FAILED, "not a profile");
  EXPECT_EQ(read_file(notes), "mine");
  EXPECT_FAILS(hunch_save_profile(runtime, "/no/such/a.profile"), HUNCH_IO_FAILED, "/no/such/a.profile");
  EXPECT_FAILS(hunch_save_profile(runtime, ""), HUNCH_BAD_ARGUMENT, "`path` is empty");
  EXPECT_FAILS(hunch_save_profile(runtime, nullptr), HUNCH_BAD_ARGUMENT, "`path` is NULL");
}

}  // namespace
}  // namespace hunch::testing
