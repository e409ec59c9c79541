// What a process says as it dies, and what it may never map.

#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>
#include <thread>

#include "base/check.h"
#include "tests/runtime/started_runtime.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"
#include "vm/execution/invoke.h"
#include "vm/threads/thread.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::Outcome;

const std::string& crashes() {
  static const std::string path = testing::compiled_assembly("tests/runtime/failures/crashes.cs");
  return path;
}

void expect_report(const Outcome& outcome, int signal, const std::string& pattern) {
  EXPECT_EQ(outcome.exit_code, 128 + signal);
  EXPECT_THAT(outcome.err, AllOf(ContainsRegex("^" + pattern), HasSubstr("To report it")));
  EXPECT_EQ(outcome.err.find("To report it"), outcome.err.rfind("To report it"));
  EXPECT_LT(std::ranges::count(outcome.err, '\n'), 500);
}

Outcome crash(const std::string& how) { return testing::run_corerun({crashes(), how}); }

TEST(Crash, StackOverflowFoldsRepeatsInEitherTier) {
  const std::string repeat =
      "Stack overflow.\n(   at [^\n]*\n)*Repeated [0-9]{4,} times:\n-+\n"
      "(   at Crashes.Ping<System.String>.(Serve|Return<System.String\\[\\]>)\n){2}-+\n(   at [^\n]*\n)?"
      "   at Crashes.Recurse\n";
  for (const char* tier : {"--tier=0", "--tier=1"})
    expect_report(testing::run_corerun({tier, crashes(), "Recurse"}), SIGABRT, repeat + "   at Crashes.Main\n");
  expect_report(crash("RecurseOnThread"), SIGABRT, repeat);
  expect_report(crash("RecurseInFinalizer"), SIGABRT, repeat + "   at Crashes.Finalizable.Finalize\n");
}

TEST(Crash, StackOverflowInTheRuntimeHasAStackToo) {
  expect_report(crash("RecurseThroughNatives"), SIGABRT, "Stack overflow.\n.*Repeated .*   at Crashes.ReflectAgain\n");
  expect_report(crash("RecurseInCompiler"), SIGABRT,
                "Stack overflow.\n   while compiling .*times:\n-+\n   at Crashes.Compile\n");
}

TEST(Crash, AStackWithNoPatternIsCutShort) {
  expect_report(crash("RecurseWithoutPattern"), SIGABRT, "Stack overflow.\n.* more frames\n.*Thread.StartCallback\n");
}

TEST(Crash, InManagedCode) {
  for (const std::string how : {"FollowWildPointer", "FollowImpossiblePointer"})
    expect_report(crash(how), SIGABRT, "Fatal error.\nSystem.AccessViolationException[^\n]*\n   at Crashes." + how);
  const testing::TemporaryDirectory folder;
  expect_report(testing::run_corerun({crashes(), "ReadShrunkFile", folder.write("file", "text")}), SIGABRT,
                "Fatal error. SIGBUS [^\n]* in managed code\n   at Crashes.ReadShrunkFile\n");
}

TEST(Crash, InNativeCode) {
  expect_report(crash("AbortInNativeCode"), SIGABRT, "Fatal error. SIGABRT at libc.*   at Crashes.AbortInNativeCode\n");
  expect_report(crash("FaultInNativeCode"), SIGSEGV,
                "Fatal error. SIGSEGV on address 0x8 at libc.*   at Crashes.FaultInNativeCode\n");
}

TEST(Crash, InTheRuntime) {
  expect_report(
      crash("FaultInRuntime"), SIGSEGV,
      "hunch: internal error: SIGSEGV [^\n]* at corerun\\+0x.*   at Crashes.FaultInRuntime\n.*a bug in Hunch");
}

void call_from_managed_code(void (*function)()) {
  const StartedRuntime runtime(crashes());
  const vm::ManagedScope managed;
  vm::call(runtime.type("Crashes")->find_method("CallOut"), function);
}

TEST(Crash, AtAFailedCheckOrATrap) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(call_from_managed_code([] { HUNCH_CHECK(crashes().empty()); }), ::testing::KilledBySignal(SIGABRT),
              "^hunch: internal error at .*: crashes\\(\\).empty\\(\\)\n.*   at Crashes.CallOut\nThis is a bug");
  // Every architecture that Hunch runs on reads this word as an undefined instruction.
  EXPECT_EXIT(call_from_managed_code([] { asm volatile(".long 0x00000B0F"); }), ::testing::KilledBySignal(SIGILL),
              "^hunch: internal error: SIGILL .*   at Crashes.CallOut\nThis is a bug");
}

TEST(Crash, AnUnhandledExceptionIsNoBugOfOurs) {
  EXPECT_THAT(crash("NoSuchWay").err, AllOf(HasSubstr("Unhandled exception"), Not(HasSubstr("Hunch"))));
}

// Has the kernel end any process that this thread starts, should it ask for memory that is writable and executable.
void forbid_writable_code() {
  constexpr uint32_t both = PROT_WRITE | PROT_EXEC;
  sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_shmat, 6, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pkey_mprotect, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, both),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, both, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter{std::size(steps), steps};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
}

// The program compiles in both tiers, makes thunks, starts threads, and frees and reuses code.
TEST(WritableCode, IsNeverMapped) {
  const std::string program = testing::compiled_assembly("tests/programs/stress/runtime_races.cs");
  crashes();  // The C# compiler must not run under the filter.
  std::thread([&] {
    forbid_writable_code();
    EXPECT_EQ(crash("MapWritableCode").exit_code, 128 + SIGSYS);
    EXPECT_EQ(crash("MakeCodeWritable").exit_code, 128 + SIGSYS);
    const Outcome outcome = testing::run_corerun({program});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("still loaded: 0"));
  }).join();
}

}  // namespace
}  // namespace hunch::runtime
