// What a packed folder holds, where it runs, and what hunch-pack refuses.

#include <filesystem>

#include "tests/pack/packed_app.h"

namespace hunch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

const std::string& hello() {
  static const std::string assembly = compiled_assembly("examples/hello.cs");
  return assembly;
}

// The one line of a refusal.
std::string refusal(const Words& arguments) {
  const Outcome outcome = run_hunch_pack(arguments);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  return outcome.err;
}

TEST(PackedFolder, UsesNothingOfAnInstalledDotnetAndCanBeMoved) {
  const TemporaryDirectory folder;
  const std::string assembly =
      folder.write("où ça/mon appli.dll", read_file(compiled_assembly("tests/pack/fixtures/whereabouts.cs")));
  const PackedApp app(assembly, {"-p", "Note=\"é\" \\"});
  fs::rename(app.folder(), folder.path() + "/moved");
  fs::remove(assembly);
  fs::create_symlink(folder.path() + "/moved/mon appli", folder.path() + "/link");

  const Outcome bare =
      run_program({"env", "-i", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", folder.path() + "/link", "--help", "a b"});
  EXPECT_EQ(bare.out + bare.err, "--help|a b \"é\" \\\n");
  EXPECT_EQ(bare.exit_code, 3);
  const Outcome tempted = run_program({folder.path() + "/link", "--help", "a b"},
                                      {"CORE_ROOT=" + framework_directory(), "LD_LIBRARY_PATH=" HUNCH_BUILD_DIR});
  EXPECT_EQ(tempted.out + tempted.err, bare.out);
}

TEST(PackedFolder, AHostEmbedsATrimmedLibrary) {
  const TemporaryDirectory folder;
  const std::string library = folder.path() + "/greeter.dll";
  run_program(
      {HUNCH_SOURCE_DIR "/scripts/csc", library, HUNCH_SOURCE_DIR "/examples/embedding/greeter.cs", "-target:library"});
  const std::string profile = folder.path() + "/saved";  // Of the class library's start-up.
  run_corerun({"--save-profile=" + profile, hello()});
  const PackedApp app(library, {"--trim", "--profile", profile});
  const std::string host = folder.path() + "/host";
  const std::string headers = HUNCH_SOURCE_DIR "/runtime/include";
  const Outcome linking = run_program({"cc", fixtures + "host.c", "-I", headers, app.folder() + "/libhunch.so.1",
                                       "-Wl,-rpath," + app.folder(), "-o", host});
  ASSERT_EQ(linking.exit_code, 0) << linking.err;
  const Words command = {"env", "-i", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", host, app.folder()};
  const Outcome outcome = run_program(command);
  EXPECT_EQ(outcome.out + outcome.err, "Hello, C!!!\n");
  fs::remove(app.folder() + "/greeter.image");
  EXPECT_THAT(run_program(command).err, HasSubstr("ignoring the image"));
}

TEST(PackedFolder, HasTheOtherFilesOfABuildsOutput) {
  const TemporaryDirectory build;
  const std::string assembly = build.write("hello.dll", read_file(hello()));
  build.write("hello.deps.json", R"({"runtimeTarget": {"name": "t"}, "targets": {"t": {}}, "libraries": {}})");
  const Words names = {"appsettings.json",
                       "wwwroot/index.html",
                       "plugins/one.dll",
                       "libown.so",
                       "fr/hello.resources.dll",
                       "plugins/one.deps.json",
                       "plugins/fr/one.resources.dll",
                       "runtimes/linux/native/tool"};
  for (const std::string& name : names) build.write(name, name);
  build.write("runtimes/win/native/tool");
  const TemporaryDirectory elsewhere;
  elsewhere.write("levels/one.txt");
  fs::create_symlink(elsewhere.path(), build.path() + "/assets");
  fs::create_symlink(build.path(), elsewhere.path() + "/back");
  fs::create_symlink("nowhere", build.path() + "/dangling");
  fs::create_directory(build.path() + "/uploads");
  const PackedApp app(assembly, {});
  EXPECT_TRUE(app.has_file("assets/levels/one.txt") && app.has_file("uploads") && !app.has_file("runtimes/win"));
  EXPECT_THAT(app.packing().err, HasSubstr("assets/back is left out, since it links to a folder that holds it"));
  EXPECT_THAT(app.packing().err, HasSubstr("dangling is left out, since it links to nothing"));
  fs::copy_file(assembly, app.folder() + "/uploads/kept");
  EXPECT_EQ(run_hunch_pack({assembly, "-o", app.folder()}).exit_code, 0);
  EXPECT_TRUE(app.has_file("uploads/kept"));
  for (const std::string& name : names) EXPECT_TRUE(app.has_file(name)) << name;
  EXPECT_FALSE(app.has_file("libcoreclr.so"));
  EXPECT_EQ(app.run().out, "Hello, world!\n");
}

TEST(PackedFolder, NamesItsProfile) {
  const TemporaryDirectory folder;
  const std::string profile = folder.path() + "/saved";
  run_corerun({"--save-profile=" + profile, hello()});
  const PackedApp app(hello(), {"--profile", profile});
  fs::remove(profile);
  EXPECT_EQ(app.run().err, "");
  fs::resize_file(app.folder() + "/hello.profile", 30);
  const Outcome damaged = app.run();
  EXPECT_EQ(damaged.out, "Hello, world!\n");
  EXPECT_THAT(damaged.err, HasSubstr("hello.profile"));
}

TEST(PackedFolder, PackingAgainReplacesOnlyItsOwnFiles) {
  const TemporaryDirectory folder;
  const std::string notes = folder.write("notes.txt", "mine");
  ASSERT_EQ(run_hunch_pack({hello(), "-o", folder.path()}).exit_code, 0);
  EXPECT_THAT(refusal({hello(), "-q", "-o", folder.path(), "-c", folder.path()}),
              HasSubstr("would be removed before it is copied"));
  EXPECT_TRUE(fs::exists(folder.path() + "/System.Private.Xml.dll"));
  ASSERT_EQ(run_hunch_pack({hello(), "-o", folder.path(), "--trim"}).exit_code, 0);
  EXPECT_FALSE(fs::exists(folder.path() + "/System.Private.Xml.dll"));
  EXPECT_EQ(read_file(notes), "mine");
  EXPECT_EQ(run_program({folder.path() + "/hello"}).out, "Hello, world!\n");
}

TEST(PackedFolder, AUsersFileIsNeverOverwritten) {
  const TemporaryDirectory folder;
  const std::string mine = folder.write("hello", "mine");
  EXPECT_THAT(refusal({hello(), "-q", "-o", folder.path()}), HasSubstr("hello is in the way"));
  EXPECT_THAT(refusal({hello(), "-q", "-o", mine}), HasSubstr(mine + ": "));
  EXPECT_EQ(read_file(mine), "mine");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  EXPECT_THAT(refusal({hello(), "-o", fs::path(hello()).parent_path()}), HasSubstr("is the app's own folder"));
}

TEST(PackedFolder, BadInputIsNamedAndNothingIsWritten) {
  const TemporaryDirectory folder;
  const std::string output = folder.path() + "/output";
  const std::string text = folder.write("text.dll", "not an assembly");
  const std::string cut = folder.write("cut.dll", read_file(hello()).substr(0, 900));
  const std::string other_xml = folder.write("other.xml", "<project/>");
  const std::pair<Words, std::string> cases[] = {
      {{}, "name one assembly"},
      {{hello(), hello()}, "name one assembly"},
      {{hello(), "--unheard-of"}, "--unheard-of"},
      {{hello(), "--root=Program"}, "need --trim"},
      {{hello(), "-p", "bare"}, "NAME=VALUE"},
      {{folder.path() + "/missing.dll"}, "missing.dll: No such file"},
      {{folder.path()}, "this is a folder"},
      {{text}, text + ": "},
      {{cut, "--trim"}, cut + ": "},
      {{hello(), "--profile", text}, "cannot use the profile " + text},
      {{hello(), "--profile", output}, "cannot read " + output},
      {{hello(), "--trim", "--root=Nothing"}, "no assembly or type 'Nothing'"},
      {{hello(), "--trim", "--root=System.String::Nothing"}, "System.String has no member 'Nothing'"},
      {{hello(), "--trim", "--descriptor", text}, text + ": "},
      {{hello(), "--trim", "--descriptor", other_xml}, "is not <linker>"},
  };
  for (auto [arguments, cause] : cases) {
    arguments.insert(arguments.end(), {"-q", "-o", output});
    EXPECT_THAT(refusal(arguments), HasSubstr(cause));
  }
  EXPECT_THAT(refusal({hello()}), HasSubstr("name the folder"));
  EXPECT_FALSE(fs::exists(output));
}

}  // namespace
}  // namespace hunch::testing
