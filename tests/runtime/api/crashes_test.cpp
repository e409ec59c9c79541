// Faults in a host's process, and what the kernel maps for it.

#include <elf.h>

#include <csetjmp>
#include <csignal>
#include <fstream>
#include <span>
#include <vector>

#include "tests/runtime/api/unruly_host.h"

namespace hunch::testing {
namespace {

class Crashes : public UnrulyHost {};

sigjmp_buf recovery;

TEST_F(Crashes, AHostsHandlersStillGetTheirSignals) {
  static int raised;
  for (const int number : {SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    raised = number;
    EXPECT_OK(hunch_destroy_runtime(runtime));
    void (*const recover)(int) = [](int) { siglongjmp(recovery, 1); };
    const auto original = signal(number, recover);
    start(default_options());
    action = [] { return sigsetjmp(recovery, 1) != 0 || raise(raised) != 0 ? HUNCH_OK : HUNCH_THREW; };
    ::testing::internal::CaptureStderr();
    EXPECT_OK(try_call("Act"));
    EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
    EXPECT_OK(hunch_destroy_runtime(runtime));
    EXPECT_EQ(signal(number, original), recover);
    start(default_options());
  }
}

TEST_F(Crashes, OnlyThoseInsideACallAreReported) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  action = []() -> HunchStatus { std::abort(); };
  EXPECT_EXIT(try_call("Act"), ::testing::KilledBySignal(SIGABRT), "SIGABRT.*   at Script.Act\n.*To report it");
  EXPECT_EXIT(std::abort(), ::testing::KilledBySignal(SIGABRT), "^$");
}

// With no header for the stack, the system would make that executable.
TEST(Files, AskForNoWritableCode) {
  for (const char* path : {HUNCH_BUILD_DIR "/corerun", HUNCH_BUILD_DIR "/libhunch.so"}) {
    std::vector<char> image(4096);
    std::ifstream(path, std::ios::binary).read(image.data(), std::ssize(image));
    const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image.data());
    const auto* segments = reinterpret_cast<const Elf64_Phdr*>(image.data() + header.e_phoff);
    bool describes_stack = false;
    for (const Elf64_Phdr& segment : std::span(segments, header.e_phnum)) {
      EXPECT_NE(segment.p_flags & (PF_W | PF_X), uint32_t{PF_W | PF_X}) << path;
      describes_stack |= segment.p_type == PT_GNU_STACK;
    }
    EXPECT_TRUE(describes_stack) << path;
  }
}

}  // namespace
}  // namespace hunch::testing
