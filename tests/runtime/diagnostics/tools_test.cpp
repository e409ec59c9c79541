// What needs no client of the socket: the flame graph, and what is left for perf and gdb.

#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "tests/runtime/diagnostics/messages.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using testing::Outcome;
using testing::TemporaryDirectory;

std::string crashes() { return testing::compiled_assembly("tests/runtime/failures/crashes.cs"); }

// In all the boxes of that name.
int samples_of(const std::string& picture, const std::string& name) {
  int count = 0;
  for (size_t at = 0; (at = picture.find("<title>" + name, at)) != std::string::npos; at++)
    count += std::stoi(picture.substr(picture.find(": ", at) + 2, 10));
  return count;
}

TEST(FlameGraph, NamesInlinedMethodsAndMarksMisses) {
  const TemporaryDirectory folder;
  const std::string app =
      folder.write("<b>&.dll", testing::read_file(testing::compiled_assembly("tests/runtime/diagnostics/burning.cs")));
  const std::string path = folder.path() + "/graph.svg";
  EXPECT_EQ(testing::run_corerun({"--stress=tiering", "--flame-graph=" + path, app}).out, "True\n");
  const std::string picture = testing::read_file(path);
  const int behind_the_call = samples_of(picture, "Rare`1[System.Int32].Heat(ulong)");
  ASSERT_GT(behind_the_call, 0) << picture;
  EXPECT_GT(samples_of(picture, "Burning.Stir(ulong)"), behind_the_call / 2) << picture;
  EXPECT_GT(samples_of(picture, "missed guess at IL_0002 of Burning.Cook"), behind_the_call / 2) << picture;
  EXPECT_LT(samples_of(picture, "Burning.Doze"), behind_the_call / 2) << picture;
  EXPECT_THAT(picture, AllOf(HasSubstr("/&lt;b&gt;&amp;.dll<"), HasSubstr(">Rare&lt;int&gt;.Heat<")));
}

TEST(FlameGraph, AFileThatCannotBeWrittenStopsTheRun) {
  const Outcome outcome = testing::run_corerun({"--flame-graph=/dev/null/graph.svg", crashes()});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write /dev/null/graph.svg"));
}

TEST(Jitdump, HasTheNameAndTheCodeOfEachMethod) {
  const TemporaryDirectory folder;
  testing::run_corerun({testing::compiled_assembly("tests/runtime/diagnostics/waiting.cs")},
                       {"DOTNET_PerfMapEnabled=2", "DOTNET_PerfMapJitDumpPath=" + folder.path()});
  const std::string dump = testing::read_file(fs::directory_iterator(folder.path())->path());
  ASSERT_EQ(dump.substr(0, 4), "DTiJ");
  const auto number_at = [&](size_t offset) { return *reinterpret_cast<const uint32_t*>(&dump.at(offset)); };
  std::vector<std::string> names;
  for (size_t record = number_at(8); record < dump.size(); record += number_at(record + 4)) {
    names.emplace_back(&dump.at(record + 56));
    ASSERT_EQ(number_at(record + 4), 56 + names.back().size() + 1 + number_at(record + 40));
  }
  EXPECT_THAT(names, ::testing::Contains("Waiting.Main, tier 0"));
}

TEST(Crash, EndsWithEveryThread) {
  EXPECT_THAT(testing::run_corerun({crashes(), "FaultBesideAnotherThread"}).err,
              ContainsRegex("To report it.*\nThread [0-9]+ \"Bystander\"\n(   in [^\n]*\n)+(   at [^\n]*\n)*"
                            "   at Crashes.StandBy\n.*whose managed frames are above\n   in libc.so.6\\+0x"));
}

class CoreFile : public ::testing::Test {
 protected:
  // Returns the file.
  std::string crash(const std::string& how, const std::string& kind, int signal) const {
    const Outcome outcome = testing::run_corerun(
        {crashes(), how}, {"DOTNET_DbgEnableMiniDump=1", "DOTNET_DbgMiniDumpType=" + kind, "HUNCH_GDB=1",
                           "DOTNET_DbgMiniDumpName=" + folder_.path() + "/%e%%" + kind});
    const std::string path = folder_.path() + "/corerun%" + kind;
    EXPECT_EQ(outcome.exit_code, 128 + signal);
    EXPECT_THAT(outcome.err, HasSubstr("Wrote a core file to " + path + "\n"));
    return path;
  }

  const TemporaryDirectory folder_;
};

TEST_F(CoreFile, ShowsGdbEveryThreadThroughManagedFrames) {
  const std::string path = crash("FaultBesideAnotherThread", "2", SIGSEGV);
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_LT(fs::file_size(path), 100'000'000U);
  const std::string corerun = HUNCH_BUILD_DIR "/corerun";
  const Outcome gdb = testing::run_program({"gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex",
                                            "thread apply all backtrace", corerun, path});
  EXPECT_THAT(gdb.out, HasSubstr("SIGSEGV")) << gdb.err;
  EXPECT_THAT(gdb.out, ContainsRegex("Crashes.StandBy, tier 0.*Thread.StartCallback.*ManagedThread::run"));
  EXPECT_THAT(gdb.out, ContainsRegex("Crashes.FaultInNativeCode, tier 0.*Crashes.Main, tier 0.* main "));
}

TEST_F(CoreFile, HasTheManagedHeapUnlessItIsMini) {
  std::string text;
  for (int i = 0; i < 1000; i++) text += bytes_of(u'\u2603');
  EXPECT_NE(testing::read_file(crash("ThrowWithTextOnHeap", "2", SIGABRT)).find(text), std::string::npos);
  EXPECT_EQ(testing::read_file(crash("ThrowWithTextOnHeap", "1", SIGABRT)).find(text), std::string::npos);
}

}  // namespace
}  // namespace hunch::runtime
