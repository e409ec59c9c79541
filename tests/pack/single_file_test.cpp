// One executable that holds the app and the runtime, and what corerun says of a damaged one.

#include <filesystem>

#include "runtime/hosting/launch_plan.h"
#include "tests/pack/packed_app.h"

namespace hunch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

std::string hello() { return compiled_assembly("examples/hello.cs"); }

Words names_in(const std::string& folder) {
  Words names;
  for (const fs::path& file : fs::recursive_directory_iterator(folder))
    names.push_back(file.lexically_relative(folder));
  std::ranges::sort(names);
  return names;
}

TEST(SingleFile, RunsUnderAnyNameAndExtractsNothing) {
  const PackedApp app(compiled_assembly("tests/pack/fixtures/whereabouts.cs"), {"--single-file", "-p", "Note=é"});
  EXPECT_EQ(names_in(app.folder()), Words{"whereabouts"});
  const TemporaryDirectory home;
  home.write("System.Linq.dll", "not the app's");
  const std::string moved = home.path() + "/mon appli";
  fs::rename(app.folder() + "/whereabouts", moved);

  const Outcome outcome = run_program({"env", "-i", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "HUNCH_CACHE=off",
                                       "HOME=" + home.path(), "TMPDIR=" + home.path(), moved, "--help", "a b"});
  EXPECT_EQ(outcome.out + outcome.err, "--help|a b é\n");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_EQ(names_in(home.path()), (Words{"System.Linq.dll", "mon appli"}));
}

TEST(SingleFile, HasItsImage) {
  const TemporaryDirectory folder;
  const std::string profile = folder.path() + "/saved";
  run_corerun({"--save-profile=" + profile, hello()});
  for (const char* option : {"--quiet", "--compress"}) {
    const PackedApp app(hello(), {"--single-file", "--trim", "--profile", profile, option});
    EXPECT_EQ(names_in(app.folder()), Words{"hello"});
    const Outcome outcome = app.run({}, {"HUNCH_STATS=1"});
    EXPECT_EQ(outcome.out, "Hello, world!\n");
    EXPECT_THAT(outcome.err, ContainsRegex("image: [0-9]+ methods, of which [1-9][0-9]+ bound and 0 declined"));
    EXPECT_THAT(app.run({}, {"HUNCH_REBUILD_IMAGE=1"}).err, HasSubstr("only packing it again"));
  }
}

TEST(SingleFile, HelloWorldIsSmall) {
  EXPECT_LT(fs::file_size(PackedApp(hello(), {"--single-file", "--trim"}).folder() + "/hello"), 6'000'000U);
  const PackedApp app(hello(), {"--single-file", "--trim", "--compress"});
  EXPECT_LT(fs::file_size(app.folder() + "/hello"), 4'500'000U);
  EXPECT_EQ(app.run().out, "Hello, world!\n");
  fs::resize_file(app.folder() + "/hello", 1'000'000);
  EXPECT_EQ(app.run().err, "hello: cannot unpack its runtime: the executable is truncated\n");
}

TEST(SingleFile, UsesTheCodeCache) {
  const TemporaryDirectory cache;
  const PackedApp app(hello(), {"--single-file", "--trim"});
  const Words environment = {"HUNCH_CACHE=" + cache.path(), "HUNCH_STATS=1"};
  app.run({}, environment);
  EXPECT_THAT(app.run({}, environment).err, ContainsRegex("cache: [1-9][0-9]+ methods supplied"));
}

TEST(SingleFile, KeepsLineNumbers) {
  const TemporaryDirectory folder;
  const PackedApp app(compile_fixture(folder, "lines", {"-debug:portable"}), {"--single-file", "--trim"});
  EXPECT_THAT(app.run().out, HasSubstr("lines.cs:line 10"));
}

TEST(SingleFile, LoadsNativeLibrariesThatNeedOneAnother) {
  const TemporaryDirectory folder;
  const std::string inner = folder.path() + "/libinner.so";
  run_program({"cc", "-shared", "-fPIC", fixtures + "inner.c", "-Wl,-soname,libinner.so", "-o", inner});
  run_program({"cc", "-shared", "-fPIC", fixtures + "outer.c", inner, "-o", folder.path() + "/libouter.so"});
  const PackedApp app(compile_fixture(folder, "native_user"), {"--single-file", "--trim"});
  fs::remove(inner);
  EXPECT_EQ(names_in(app.folder()), Words{"native_user"});
  EXPECT_EQ(app.run().out, "42\n");
}

TEST(SingleFile, LeavesContentBesideItAndReplacesOnlyItsOwn) {
  const TemporaryDirectory build;
  const TemporaryDirectory output;
  const std::string assembly = build.write("hello.dll", read_file(hello()));
  const Words command = {assembly, "--single-file", "--trim", "-o", output.path()};
  output.write("hello", "the user's");
  EXPECT_THAT(run_hunch_pack(command).err, HasSubstr("is in the way"));
  fs::remove(output.path() + "/hello");
  EXPECT_EQ(run_hunch_pack(command).exit_code, 0);

  build.write("hello.deps.json", R"({"runtimeTarget": {"name": "t"}, "targets": {"t": {}}, "libraries": {}})");
  build.write("appsettings.json");
  EXPECT_EQ(run_hunch_pack(command).exit_code, 0);
  EXPECT_EQ(names_in(output.path()), (Words{".hunch-pack.json", "appsettings.json", "hello"}));
  EXPECT_THAT(run_hunch_pack({output.path() + "/hello", "-o", build.path()}).err, HasSubstr("single-file app already"));
}

TEST(SingleFile, CorerunNamesWhatIsWrongWithOne) {
  const PackedApp app(hello(), {"--single-file", "--trim"});
  const std::string whole = read_file(app.folder() + "/hello");
  const TemporaryDirectory folder;
  const auto run = [&](const std::string& contents) {
    const Outcome outcome = run_corerun({folder.write("app", contents)});
    EXPECT_EQ(outcome.exit_code, contents == whole ? 0 : 1);
    return outcome.out + outcome.err;
  };
  const auto with = [&](size_t offset, std::string_view bytes) {
    return std::string(whole).replace(offset, bytes.size(), bytes);
  };
  EXPECT_EQ(run(whole), "Hello, world!\n");
  for (const size_t size : {size_t{4096}, whole.size() - 200'000, whole.size() - 1})
    EXPECT_THAT(run(whole.substr(0, size)), HasSubstr(" is truncated: it ends at byte " + std::to_string(size)));

  // An entry has three numbers, a kind and a length before its name.
  const size_t name = whole.rfind("hello.dll");
  EXPECT_THAT(run(with(name, "../")), HasSubstr("a file whose name is not a path within it"));
  EXPECT_THAT(run(with(name, "j")), HasSubstr("holds no hello.dll"));
  EXPECT_THAT(run(with(name - 26, "\xff\xff\xff\xff")), HasSubstr("hello.dll lies outside it"));
  EXPECT_THAT(run(with(name - 10, std::string("\x40\0", 2))), HasSubstr("hello.dll cannot be decompressed"));
  EXPECT_THAT(run(read_file(HUNCH_BUILD_DIR "/packed-runtime/single-file-launcher")),
              HasSubstr("only an app's launcher"));
}

// Without hunch-pack's mark, it stands for a self-contained app that .NET has bundled.
TEST(SingleFile, OneOfDotnetsSaysWhyItNeedsAnInstallation) {
  const PackedApp app(hello(), {"--single-file", "--trim"});
  std::string contents = read_file(app.folder() + "/hello");
  contents.at(contents.rfind(std::string("\0\0\0\0\3\0\0\0", 8)) + 4) = 2;  // The flags.
  const TemporaryDirectory folder;
  const auto plan = runtime::plan_launch(
      folder.write("app", contents), {},
      {.dotnet_roots = {folder.path()}, .settings = {{"BUNDLE_EXTRACT_BASE_DIR", folder.path() + "/extracted"}}});
  EXPECT_THAT(plan.error().reason, HasSubstr("only within CoreCLR, so on Hunch it needs Microsoft.NETCore.App 1"));
}

}  // namespace
}  // namespace hunch::testing
