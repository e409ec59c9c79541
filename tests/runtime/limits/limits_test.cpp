// What Hunch does when the system holds back memory, addresses or a system call.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>
#include <sstream>
#include <thread>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::runtime {
namespace {

constexpr const char* corerun = HUNCH_BUILD_DIR "/corerun";

using ::testing::HasSubstr;
using testing::Outcome;
using testing::run_corerun;

const std::string& limited() {
  static const std::string path = testing::compiled_assembly("tests/runtime/limits/limited.cs");
  return path;
}

Outcome run_within(std::string_view resource, int64_t megabytes, const std::string& program,
                   const char* argument = "") {
  // A compilation may well give up here.
  return testing::run_program({"env", "-u", "HUNCH_REQUIRE_TIER1", "prlimit",
                               fmt::format("--{}={}", resource, megabytes << 20), corerun, program, argument});
}

// .NET needs about 1,200 MB of addresses and 60 MB of data.
TEST(AddressSpace, AProgramRunsUnderTheLimitsThatDotnetDoes) {
  const std::string hello = testing::compiled_assembly("examples/hello.cs");
  for (const int megabytes : {1000, 4000, 24000}) EXPECT_EQ(run_within("as", megabytes, hello).out, "Hello, world!\n");
  for (const int megabytes : {60, 1000}) EXPECT_EQ(run_within("data", megabytes, hello).out, "Hello, world!\n");
}

TEST(AddressSpace, ALimitThatIsTooLowIsNamed) {
  const std::string hello = testing::compiled_assembly("examples/hello.cs");
  for (const auto& [resource, megabytes, name] : {std::tuple{"as", 100, "-v"}, {"data", 10, "-d"}}) {
    const Outcome outcome = run_within(resource, megabytes, hello);
    EXPECT_THAT(outcome.err, ::testing::AllOf(HasSubstr("memory"), HasSubstr("ulimit"), HasSubstr(name)));
    EXPECT_EQ(outcome.exit_code, 1);
  }
}

TEST(AddressSpace, TheHeapFillsWhatALimitLeavesAndThenThrows) {
  for (const auto& [resource, megabytes] : {std::pair{"as", 1200}, {"data", 400}}) {
    const Outcome outcome = run_within(resource, megabytes, limited(), "FillTwice");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    std::istringstream amounts(outcome.out);
    EXPECT_THAT(std::vector<int>(std::istream_iterator<int>(amounts), {}),
                ::testing::AllOf(::testing::SizeIs(3), ::testing::Each(::testing::Gt(220))));
  }
}

TEST(AddressSpace, FiltersUnwindingAndCollectionsNeedNoNewMemory) {
  const Outcome outcome = testing::run_program({"env", "-u", "HUNCH_REQUIRE_TIER1", corerun, limited(), "Starve"});
  EXPECT_EQ(outcome.out, "False:1 True:21\n199990000\n") << outcome.err;
}

TEST(AddressSpace, ACoreDumpLeavesOutWhatIsOnlyReserved) {
  EXPECT_THAT(std::stoi(run_corerun({limited(), "SizeOfCoreDump"}).out),
              ::testing::AllOf(::testing::Gt(5), ::testing::Lt(300)));
}

TEST(AddressSpace, PinnedBuffersShareTheNurserysBlocks) {
  std::istringstream output(run_corerun({limited(), "PinBetweenTemporaries"}).out);
  int64_t sum = 0;
  int peak_megabytes = 0;
  output >> sum >> peak_megabytes;
  EXPECT_EQ(sum, 3'320'000'000);
  EXPECT_LT(peak_megabytes, 120);  // A block for each would take 500.
}

TEST(Safepoints, AreReachedInsideCountedLoops) {
  const std::string program = testing::compiled_assembly("tests/runtime/limits/long_loops.cs");
  for (const char* option : {"--tier=1", "--stress=tiering"}) EXPECT_EQ(run_corerun({option, program}).out, "done\n");
}

TEST(Safepoints, AreReachedWhileALongStringIsInterned) {
  EXPECT_EQ(run_corerun({testing::compiled_assembly("tests/runtime/limits/long_intern.cs")}).out, "done\n");
}

TEST(Safepoints, AreReachedWhereMembarrierIsDenied) {
  limited();
  std::thread([] {
    sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog filter{std::size(steps), steps};
    ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
    const Outcome outcome = run_corerun({limited(), "CollectWhileThreadsCallOut"});
    EXPECT_EQ(outcome.out, "done\n") << outcome.err;
  }).join();
}

// .NET waits for ever here.
TEST(ProcessExit, AHandlerThatExitsIsNotRunAgain) {
  const Outcome outcome = run_corerun({limited(), "ExitFromHandler"});
  EXPECT_EQ(outcome.out, "handler\n");
  EXPECT_EQ(outcome.exit_code, 7);
}

TEST(CheckedMode, NamesAFieldThatHoldsTheWrongClass) {
  const Outcome outcome = run_corerun({limited(), "Mistype"});
  EXPECT_THAT(outcome.err, HasSubstr("has a System.Object where Exception._message is declared as System.String"));
  EXPECT_EQ(outcome.exit_code, 128 + SIGABRT);
}

}  // namespace
}  // namespace hunch::runtime
