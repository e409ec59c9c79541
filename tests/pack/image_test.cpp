// A folder that is packed with a profile has an image.

#include <filesystem>

#include "tests/pack/packed_app.h"

namespace hunch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

const auto uses_image = ContainsRegex("image: [0-9]+ methods, of which [1-9][0-9]+ bound and 0 declined");

std::string profile_of(const std::string& assembly, const TemporaryDirectory& folder) {
  std::string profile = folder.path() + "/saved";
  EXPECT_EQ(run_corerun({"--save-profile=" + profile, assembly}).exit_code, 0);
  return profile;
}

TEST(PackedImage, ServesACopyOfTheFolderAndCanBeRebuilt) {
  const TemporaryDirectory folder;
  const std::string hello = compiled_assembly("examples/hello.cs");
  const PackedApp app(hello, {"--trim", "--profile", profile_of(hello, folder)});
  EXPECT_THAT(app.packing().out, HasSubstr(" MB  hello.image\n"));
  const std::string copy = folder.path() + "/copy";
  fs::copy(app.folder(), copy);
  EXPECT_THAT(run_program({copy + "/hello"}, {"HUNCH_STATS=1"}).err, uses_image);

  fs::resize_file(copy + "/hello.image", 1000);
  const Outcome damaged = run_program({copy + "/hello"});
  EXPECT_EQ(damaged.out, "Hello, world!\n");
  EXPECT_EQ(damaged.err, "hunch: ignoring the image " + copy + "/hello.image: it is damaged\n");

  EXPECT_THAT(run_program({copy + "/hello"}, {"HUNCH_REBUILD_IMAGE=1"}).out, HasSubstr("hello.image: "));
  EXPECT_THAT(run_program({copy + "/hello"}, {"HUNCH_STATS=1"}).err, uses_image);
}

TEST(PackedImage, CannotBeRebuiltWithoutAProfile) {
  const Outcome outcome =
      PackedApp(compiled_assembly("examples/hello.cs"), {"--trim"}).run({}, {"HUNCH_REBUILD_IMAGE=1"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("it was packed without a profile"));
}

TEST(PackedImage, InliningDoesNotSkipAModuleInitializer) {
  const TemporaryDirectory folder;
  const std::string library = compile_fixture(folder, "initialized_library", {"-target:library"});
  const std::string user = compile_fixture(folder, "library_user", {"-r:" + library});
  EXPECT_EQ(run_corerun({"--tier=1", user}).out, "30000\n");
  const Outcome outcome = PackedApp(user, {"--trim", "--profile", profile_of(user, folder)}).run({}, {"HUNCH_STATS=1"});
  EXPECT_EQ(outcome.out, "30000\n");
  EXPECT_THAT(outcome.err, uses_image);
}

TEST(PackedImage, AStaticFieldRunsItsModuleInitializer) {
  const TemporaryDirectory folder;
  const std::string library = compile_fixture(folder, "initialized_library", {"-target:library"});
  const std::string user = compile_fixture(folder, "field_user", {"-r:" + library});
  EXPECT_EQ(run_corerun({user}).out, "30000\n");
  EXPECT_EQ(PackedApp(user, {"--trim", "--profile", profile_of(user, folder)}).run().out, "30000\n");
}

// An image's code rests on the very files that it was compiled from.
TEST(PackedImage, NoCopyOfAnAssemblyTakesThePlaceOfTheAppsOwn) {
  const TemporaryDirectory folder;
  const TemporaryDirectory elsewhere;
  const std::string copy = elsewhere.path() + "/copy.dll";
  fs::copy_file(compile_fixture(folder, "initialized_library", {"-target:library"}), copy);
  const std::string loader = compile_fixture(folder, "copy_loader");
  EXPECT_EQ(run_corerun({loader, "path", copy}).out, "True\n");
  EXPECT_EQ(run_corerun({loader, "stream", copy}).out, "True\n");
}

TEST(PackedImage, WarnsOfAnotherAppsProfile) {
  const TemporaryDirectory folder;
  const std::string profile = profile_of(compiled_assembly("examples/hello.cs"), folder);
  const std::string library = compile_fixture(folder, "initialized_library", {"-target:library"});
  const std::string user = compile_fixture(folder, "field_user", {"-r:" + library});
  const std::string output = folder.path() + "/packed";
  const Outcome outcome = run_hunch_pack({user, "-o", output, "--profile", profile, "--warnings-as-errors"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("warning: the profile " + profile + " has no method of field_user"));
  EXPECT_FALSE(fs::exists(output));
}

}  // namespace
}  // namespace hunch::testing
