// Runs the executable as a user does.
#include "tests/support/corerun.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdio>

#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

std::string program(const std::string& name) { return compiled_assembly("tests/runtime/corerun/" + name + ".cs"); }

void expect_refusal(const Outcome& outcome, const std::string& cause) {
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, MatchesRegex("corerun: [^\n]+\n"));
  EXPECT_THAT(outcome.err, HasSubstr(cause));
}

void expect_bad_file(const std::string& path, const std::string& cause) {
  const Outcome outcome = run_corerun({path});
  expect_refusal(outcome, cause);
  EXPECT_THAT(outcome.err, StartsWith("corerun: " + path + ": "));
}

TEST(CorerunOptions, ShowsHelpAndVersion) {
  const Outcome help = run_corerun({"--help"});
  EXPECT_EQ(help.exit_code, 0);
  EXPECT_THAT(help.out, StartsWith("usage: corerun"));
  const Outcome version = run_corerun({"--version"});
  EXPECT_EQ(version.exit_code, 0);
  EXPECT_THAT(version.out, MatchesRegex("Hunch [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(CorerunOptions, NamesEachMistake) {
  expect_refusal(run_corerun({}), "no assembly to run");
  expect_refusal(run_corerun({"--fast", "a.dll"}), "unknown option '--fast'");
  expect_refusal(run_corerun({"--stats", "-xy", "a.dll"}), "unknown option '-xy'");
  expect_refusal(run_corerun({"--stats=yes", "a.dll"}), "--stats takes no value");
  expect_refusal(run_corerun({"-c"}), "-c needs a value");
  expect_refusal(run_corerun({"--tier=2", "a.dll"}), "--tier takes 0 or 1, not '2'");
  expect_refusal(run_corerun({"--stress=gc,disk", "a.dll"}), "not 'disk'");
  expect_refusal(run_corerun({"-p", "Name", "a.dll"}), "NAME=VALUE, not 'Name'");
}

TEST(CorerunRefuses, FilesThatAreNotPrograms) {
  const TemporaryDirectory folder;
  expect_bad_file(folder.path() + "/missing.dll", "No such file");
  expect_bad_file(folder.path(), "folder");
  expect_bad_file(folder.write("empty.dll"), "is empty");
  expect_bad_file(folder.write("hello.cs", "class A {}"), "C# source");
  expect_bad_file(folder.write("text.dll", std::string(4096, 'x')), "not a .NET assembly");
  expect_bad_file(HUNCH_BUILD_DIR "/corerun", "not a .NET assembly");
  expect_bad_file(framework_directory() + "/System.Linq.dll", "no entry point");
}

TEST(CorerunRefuses, AnAssemblyCutShortAnywhere) {
  const TemporaryDirectory folder;
  const std::string whole = read_file(program("echo"));
  for (size_t size = 100; size < whole.size() * 3 / 4; size += 250) {
    expect_bad_file(folder.write("cut.dll", whole.substr(0, size)), "truncated");
  }
}

TEST(CorerunRefuses, AMissingFramework) {
  const TemporaryDirectory empty;
  const std::string cause = "needs Microsoft.NETCore.App 10.0.x or 11.0.x; looked in " + empty.path();
  expect_refusal(run_corerun({"-c", empty.path(), program("echo")}), cause);
  expect_refusal(run_corerun({program("echo")}, {"CORE_ROOT=" + empty.path()}), cause);
}

TEST(CorerunRefuses, AMalformedConfiguration) {
  const TemporaryDirectory folder;
  const std::string config = folder.write("app.runtimeconfig.json", R"({"runtimeOptions": )");
  expect_refusal(run_corerun({folder.write("app.dll", read_file(program("echo")))}), config + ": not valid JSON");
}

TEST(CorerunRuns, PassingOnArgumentsAndTheExitCode) {
  const Outcome outcome = run_corerun({"--no-gdv", program("echo"), "--help", "two words", "", "naïve 🙂"});
  EXPECT_EQ(outcome.out, "[--help]\n[two words]\n[]\n[naïve 🙂]\n");
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.exit_code, 4);
}

TEST(CorerunRuns, FromAPathWithSpacesAndAccents) {
  const TemporaryDirectory folder;
  const std::string app = folder.write("mes données/écho 2.dll", read_file(program("echo")));
  EXPECT_EQ(run_corerun({app, "?APP_CONTEXT_BASE_DIRECTORY"}).out, "[" + folder.path() + "/mes données/]\n");
}

TEST(CorerunRuns, WithPropertiesFromTheConfigurationAndTheCommandLine) {
  const TemporaryDirectory folder;
  const std::string app = folder.write("app.dll", read_file(program("echo")));
  folder.write("app.runtimeconfig.json", R"({"runtimeOptions": {"configProperties": {"A": 1, "B": "file"}}})");
  EXPECT_EQ(run_corerun({"-c", framework_directory(), "-p", "B=x=y", app, "?A", "?B"}).out, "[1]\n[x=y]\n");
}

TEST(CorerunRuns, APlugInWithItsOwnDependencies) {
  const TemporaryDirectory folder;
  const std::string plug_in = folder.write("PlugIn.dll");
  const std::string assembly = folder.write("runtimes/unix/lib/A.dll");
  const std::string library = folder.write("runtimes/linux/native/liba.so");
  folder.write("PlugIn.deps.json",
               R"({"runtimeTarget": {"name": "T"}, "libraries": {"A/1": {}}, "targets": {"T": {"A/1": {
      "runtimeTargets": {"runtimes/unix/lib/A.dll": {"rid": "unix", "assetType": "runtime"},
                         "runtimes/linux/native/liba.so": {"rid": "linux", "assetType": "native"}}}}}})");
  EXPECT_EQ(run_corerun({program("resolves"), plug_in}).out, assembly + "\n" + library + "\n");
  EXPECT_EQ(run_corerun({program("resolves"), folder.path() + "/Absent.dll"}).out, "InvalidOperationException\n");
}

TEST(CorerunRuns, WithASatelliteThatIsApartFromItsLibrary) {
  const TemporaryDirectory folder;
  const std::string app = folder.write("app.dll", read_file(program("satellite")));
  folder.write("app.deps.json", R"({"runtimeTarget": {"name": "T"}, "libraries": {"A/1": {}},
      "targets": {"T": {"A/1": {"resources": {"lib/de/A.resources.dll": {"locale": "de"}}}}}})");
  const Outcome outcome = run_corerun({app}, {"DOTNET_SYSTEM_GLOBALIZATION_PREDEFINED_CULTURES_ONLY=0"});
  EXPECT_EQ(outcome.out, folder.path() + "/de/A.resources.dll\n");
}

TEST(CorerunRuns, ListingTheMethodsThatJitDisasmNames) {
  const auto listing = [](const std::string& names) {
    return run_corerun({program("process_id")}, {"DOTNET_JitDisasm=" + names}).err;
  };
  EXPECT_THAT(listing("Main"), StartsWith("; Program.Main, tier 0"));
  EXPECT_THAT(listing("Absent System.Console!System.Cons*:Write(*)"), StartsWith("; Console.Write, tier 0"));
  EXPECT_EQ(listing("Mai Other:Main"), "");
}

TEST(CorerunRuns, WritingAMapForPerf) {
  const std::string process = run_corerun({program("process_id")}, {"DOTNET_PerfMapEnabled=3"}).out;
  const std::string map = "/tmp/perf-" + process + ".map";
  EXPECT_THAT(read_file(map), ::testing::ContainsRegex("\n[0-9a-f]+ [0-9a-f]+ Program.Main, tier 0\n"));
  std::remove(map.c_str());
}

TEST(CompileAll, CompilesALibraryAndRunsNothing) {
  const Outcome library = run_corerun({"--compile-all", framework_directory() + "/System.Console.dll"});
  EXPECT_THAT(library.out, MatchesRegex("System.Console: [1-9][0-9]+ types, [1-9][0-9][0-9]+ methods, 0 failures\n"));
  EXPECT_EQ(library.exit_code, 0);
  EXPECT_THAT(run_corerun({"--compile-all", program("lifetime")}).out, MatchesRegex("lifetime: [^\n]+ 0 failures\n"));
}

TEST(CompileAll, NamesEachMethodThatFails) {
  const TemporaryDirectory folder;
  std::string image = read_file(program("echo"));
  image.replace(image.find("WriteLine"), 9, "WriteLime");
  const Outcome outcome = run_corerun({"--compile-all", folder.write("echo.dll", image)});
  EXPECT_THAT(outcome.out, MatchesRegex("Program::[^\n]+: IL_[^\n]+WriteLime[^\n]+\necho: [^\n]+ 1 failures\n"));
  EXPECT_EQ(outcome.exit_code, 1);
  expect_refusal(run_corerun({"--compile-all", folder.write("empty.dll")}), "is empty");
}

TEST(CorerunRuns, StartUpAndShutdownInOrder) {
  const Outcome outcome = run_corerun({program("lifetime")});
  EXPECT_EQ(outcome.out, "module initializer\nmain\nforeground thread\nprocess exit\n");
  EXPECT_EQ(outcome.exit_code, 7);
}

TEST(CorerunRuns, OnAfterTheHeapReachesItsLimit) {
  constexpr int limit_in_megabytes = 96;
  constexpr int allowed_outside_heap = 32;  // For the compilers, code and stacks.
  const Outcome outcome =
      run_corerun({program("fills_heap")}, {fmt::format("DOTNET_GCHeapHardLimit={:x}", limit_in_megabytes << 20)});
  const std::string failures = "small\nlarge\ngaps\nlist\ntext\nthreads\n";
  ASSERT_THAT(outcome.out, ::testing::StartsWith(failures));
  EXPECT_LE(std::stoi(outcome.out.substr(failures.size())), limit_in_megabytes + allowed_outside_heap);
  EXPECT_EQ(outcome.exit_code, 0);
}

TEST(CorerunRuns, ToAnUnhandledException) {
  const Outcome outcome = run_corerun({program("throws")});
  EXPECT_EQ(outcome.out, "handler\nfinally\n");
  EXPECT_THAT(outcome.err, StartsWith("Unhandled exception. System.InvalidOperationException: out of cheese\n"
                                      "   at Program.Main()\n"));
  EXPECT_EQ(outcome.exit_code, 134);
}

// It is loaded ahead by its known version, ahead by the shim's search, and on demand.
constexpr const char* with_cultures = "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=0";

TEST(CorerunRuns, WithIcu) { EXPECT_EQ(run_corerun({program("cultures")}, {with_cultures}).out, "304\n-1\n1.234,5\n"); }

TEST(CorerunRuns, WithIcuThatCoreLibDidNotAskFor) { EXPECT_EQ(run_corerun({program("icu_unasked")}).out, "True\n"); }

TEST(CorerunRuns, WithoutIcuUntilItIsUsed) {
  // The dynamic linker gives up on a name at the first file that has it.
  const testing::TemporaryDirectory folder;
  for (int major = 60; major < 100; ++major) {
    for (const char* minor : {"", ".1", ".2"}) folder.write("libicuuc.so." + std::to_string(major) + minor, "");
  }
  const std::vector<std::string> environment = {with_cultures, "LD_LIBRARY_PATH=" + folder.path()};
  const Outcome outcome = run_corerun({program("cultures")}, environment);
  EXPECT_THAT(outcome.err, StartsWith("Process terminated.\nCouldn't find a valid ICU package"));
  EXPECT_EQ(outcome.exit_code, 134);
  EXPECT_EQ(run_corerun({testing::compiled_assembly("examples/hello.cs")}, environment).exit_code, 0);
}

TEST(CorerunRuns, ToFailFast) {
  const Outcome outcome = run_corerun({program("fails_fast")});
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(
      outcome.err,
      MatchesRegex("Process terminated.\nout of cheese\n.*   at Program.GiveUp\\(\\)\n   at Program.Main\\(\\)\n"));
  EXPECT_EQ(outcome.exit_code, 134);
}

}  // namespace
}  // namespace hunch::testing
