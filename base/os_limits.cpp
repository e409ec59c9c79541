#include "base/os_limits.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <thread>

namespace hunch::os {
namespace {

// Version 1 spells "no limit" as a number near 2^63, and version 2 as "max".
constexpr size_t unlimited = size_t{1} << 62;

// Inside a container the mount is often the group itself, so only the last file tried exists.
size_t least_limit(const std::string& mount, std::string group, const char* file) {
  size_t least = unlimited;
  for (;; group.resize(group.rfind('/'))) {
    if (size_t limit = 0; std::ifstream(mount + group + file) >> limit) least = std::min(least, limit);
    if (group.find('/') == std::string::npos) return least;
  }
}

}  // namespace

std::optional<size_t> container_memory_limit(const std::string& root) {
  std::ifstream groups(root + "/proc/self/cgroup");
  size_t least = unlimited;
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group)) {
    if (controllers.empty()) least = std::min(least, least_limit(root + "/sys/fs/cgroup", group, "/memory.max"));
    if (controllers == "memory")
      least = std::min(least, least_limit(root + "/sys/fs/cgroup/memory", group, "/memory.limit_in_bytes"));
  }
  return least < unlimited ? std::optional(least) : std::nullopt;
}

std::optional<size_t> address_space_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? std::optional(limit.rlim_cur)
                                                                              : std::nullopt;
}

int32_t processor_count() {
  constexpr long most_configurable = 0xFFFF;
  if (const char* setting = std::getenv("DOTNET_PROCESSOR_COUNT")) {
    const long configured = std::strtol(setting, nullptr, 10);
    if (configured > 0 && configured <= most_configurable) return static_cast<int32_t>(configured);
  }
  cpu_set_t allowed;
  long count =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency();
  long quota = 0;
  long period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    count = std::min(count, (quota + period - 1) / period);
  }
  return static_cast<int32_t>(std::max(count, 1L));
}

}  // namespace hunch::os
