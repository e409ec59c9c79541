#include <gtest/gtest.h>

#include "base/os_limits.h"
#include "tests/support/paths.h"

namespace hunch::os {
namespace {

using Files = std::initializer_list<std::pair<const char*, const char*>>;

auto ask_with(Files files, const auto& ask) {
  const testing::TemporaryDirectory root;
  for (const auto& [name, contents] : files) root.write(name, contents);
  return ask(root.path());
}

std::optional<size_t> limit_with(Files files) { return ask_with(files, container_memory_limit); }
std::optional<int32_t> processors_with(Files files) { return ask_with(files, container_processor_limit); }

TEST(ContainerLimit, IsTheLeastOfTheGroupsAbove) {
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "0::/pod/app"},
                        {"sys/fs/cgroup/pod/app/memory.max", "max"},
                        {"sys/fs/cgroup/pod/memory.max", "2000"},
                        {"sys/fs/cgroup/memory.max", "3000"}}),
            2000);
}

TEST(ContainerLimit, IsFoundWhereTheMountIsTheGroup) {
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/memory.max", "1000"}}), 1000);
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "5:cpu:/\n4:memory:/docker/1"},
                        {"sys/fs/cgroup/memory/memory.limit_in_bytes", "1000"}}),
            1000);
}

TEST(ContainerLimit, MayBeAbsent) {
  EXPECT_EQ(limit_with({}), std::nullopt);
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "4:memory:/"},
                        {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712"}}),
            std::nullopt);
}

TEST(ContainerLimit, IsFoundBelowTheGroupThatIsMountedAnywhere) {
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "4:cpuset,memory:/docker/1/job"},
                        {"proc/self/mountinfo",
                         "9 1 0:2 /docker/1 /groups/all rw shared:1 - cgroup cgroup rw,cpuset,memory\n"},
                        {"groups/all/job/memory.limit_in_bytes", "1000"},
                        {"groups/all/memory.limit_in_bytes", "2000"}}),
            1000);
}

TEST(ContainerLimit, OfProcessorsIsTheLeastQuotaRoundedUp) {
  EXPECT_EQ(processors_with({{"proc/self/cgroup", "0::/pod/app"},
                             {"sys/fs/cgroup/pod/app/cpu.max", "max 100000"},
                             {"sys/fs/cgroup/pod/cpu.max", "250000 100000"},
                             {"sys/fs/cgroup/cpu.max", "800000 100000"}}),
            3);
  EXPECT_EQ(processors_with({{"proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/docker/1\n0::/"},
                             {"proc/self/mountinfo",
                              "9 1 0:2 /docker/1 /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"},
                             {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000"},
                             {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000"}}),
            1);
  EXPECT_EQ(processors_with({{"proc/self/cgroup", "2:cpu:/"},
                             {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                             {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            std::nullopt);
}

TEST(MemoryLoad, IsThatOfTheLimitingGroupLessItsIdleCache) {
  const MemoryLoad second = ask_with({{"proc/self/cgroup", "0::/pod/app"},
                                      {"sys/fs/cgroup/pod/app/memory.current", "100"},
                                      {"sys/fs/cgroup/pod/memory.max", "2000"},
                                      {"sys/fs/cgroup/pod/memory.current", "1900"},
                                      {"sys/fs/cgroup/pod/memory.stat", "anon 5\ninactive_file 400\n"}},
                                     memory_load);
  EXPECT_EQ(std::pair(second.used_bytes, second.total_bytes), std::pair(1500UL, 2000UL));
  const MemoryLoad first =
      ask_with({{"proc/self/cgroup", "4:memory:/"},
                {"sys/fs/cgroup/memory/memory.limit_in_bytes", "2000"},
                {"sys/fs/cgroup/memory/memory.usage_in_bytes", "1900"},
                {"sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 900\n"}},
               memory_load);
  EXPECT_EQ(first.used_bytes, 1000);
}

TEST(MemoryLoad, IsOtherwiseTheMachines) {
  const MemoryLoad load = ask_with({{"proc/meminfo", "MemFree: 1 kB\nMemAvailable:   5 kB\n"}}, memory_load);
  EXPECT_EQ(load.total_bytes - load.used_bytes, 5 * 1024);
}

}  // namespace
}  // namespace hunch::os
