// What a program sees of the settings that operators give it.

#include <gmock/gmock.h>

#include "base/os_limits.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

using ::testing::StartsWith;

std::string program() { return compiled_assembly("tests/runtime/hosting/settings.cs"); }

std::string seen(const std::string& what, const std::vector<std::string>& variables) {
  const Outcome outcome = run_corerun({program(), what}, variables);
  return outcome.out + outcome.err;
}

TEST(OperatorSettings, SetTheProcessors) {
  EXPECT_EQ(seen("processors", {"DOTNET_PROCESSOR_COUNT=17"}), "17");
  EXPECT_EQ(seen("server", {"DOTNET_PROCESSOR_COUNT=2"}), "False");
  EXPECT_EQ(seen("server", {"DOTNET_PROCESSOR_COUNT=2", "DOTNET_gcServer=1"}), "True");
  EXPECT_EQ(seen("server", {"DOTNET_PROCESSOR_COUNT=1", "DOTNET_gcServer=1"}), "False");
}

TEST(OperatorSettings, SetTheMemory) {
  const std::string total = "DOTNET_GCTotalPhysicalMemory=20000000";
  EXPECT_EQ(seen("memory", {total}), "384 460");
  EXPECT_EQ(seen("memory", {total, "DOTNET_GCHeapHardLimitPercent=19", "DOTNET_GCHighMemPercent=32"}), "128 256");
  EXPECT_THAT(seen("memory", {"DOTNET_GCHeapHardLimit=10000000"}), StartsWith("256 "));
  EXPECT_EQ(seen("limit", {"DOTNET_GCHeapHardLimit=10000000"}), "268435456");
  EXPECT_EQ(seen("limit", {}) == "0", os::total_memory() == os::machine_memory());  // A container sets one.
  EXPECT_EQ(seen("load", {}), "True");
}

TEST(OperatorSettings, NameFoldersThatAreSearchedWhenAsked) {
  const TemporaryDirectory directory;
  const std::string& folder = directory.path();
  EXPECT_EQ(run_corerun({"-pAPP_PATHS=" + folder, program(), "added", folder}).out, "First Second");
}

TEST(OperatorSettings, SetTheStackOfNewThreads) {
  EXPECT_EQ(seen("stack", {"DOTNET_Thread_DefaultStackSize=2000000"}), "2000");
  EXPECT_EQ(run_corerun({"-pSystem.Threading.DefaultStackSize=33554432", program(), "stack"}).out, "2000");
  const std::string corerun = HUNCH_BUILD_DIR "/corerun";
  EXPECT_EQ(run_program({"sh", "-c", R"(ulimit -s 32768 && exec "$0" "$1" stack)", corerun, program()}).out, "2000");
}

TEST(OperatorSettings, HideInstructionSets) {
  EXPECT_EQ(seen("vectors", {"DOTNET_EnableHWIntrinsic=0"}), "False False 16 False 499500 99");
  EXPECT_THAT(seen("vectors", {"DOTNET_EnableAVX2=0"}), ::testing::EndsWith(" False 16 False 499500 99"));
  EXPECT_EQ(seen("aes", {"DOTNET_EnableAES=0"}), "False");
}

}  // namespace
}  // namespace hunch::testing
