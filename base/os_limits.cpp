#include "base/os_limits.h"

#include <algorithm>
#include <cstdint>
#include <fstream>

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

}  // namespace hunch::os
