#include <gtest/gtest.h>

#include "base/os_limits.h"
#include "tests/support/paths.h"

namespace hunch::os {
namespace {

std::optional<size_t> limit_with(std::initializer_list<std::pair<const char*, const char*>> files) {
  const testing::TemporaryDirectory root;
  for (const auto& [name, contents] : files) root.write(name, contents);
  return container_memory_limit(root.path());
}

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

}  // namespace
}  // namespace hunch::os
