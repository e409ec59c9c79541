#include "base/os_limits.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <thread>
#include <vector>

#include "base/files.h"
#include "base/text.h"

namespace hunch::os {
namespace {

// Version 1 spells "no limit" as -1 or a number near 2^63, and version 2 as "max".
constexpr int64_t unlimited = int64_t{1} << 62;

struct Group {
  std::string folder;
  bool is_version_2;
};

// Removes a number from the start of `text`, and the spaces before it.
std::optional<int64_t> take_number(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text = {end, text.end()};
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

// The first two of a file. 0 stands for one that is not there.
std::pair<int64_t, int64_t> two_numbers_in(const std::string& path) {
  const std::string text = read_system_file(path);
  std::string_view rest = text;
  const int64_t first = take_number(rest).value_or(0);
  return {first, take_number(rest).value_or(0)};
}

bool lists(std::string_view with_commas, const std::string& item) {
  return ("," + std::string(with_commas) + ",").find("," + item + ",") != std::string::npos;
}

struct Mount {
  std::string folder;
  std::string group;  // The one that the folder is. A container is often shown only its own and those below.
};

// `controller` is empty for version 2. The list of mounts is slow to read, so the usual place is tried first.
Mount find_mount(const std::string& root, const std::string& controller, const std::string& own_group) {
  Mount mount{"/sys/fs/cgroup/" + controller, "/"};
  if (access((root + mount.folder + own_group).c_str(), F_OK) == 0) return mount;
  const std::string mounts = read_system_file(root + "/proc/self/mountinfo");
  for (std::string_view rest = mounts; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    if (line.find(controller.empty() ? " - cgroup2 " : " - cgroup ") == std::string::npos) continue;
    if (!controller.empty() && !lists(line.substr(line.rfind(' ') + 1), controller)) continue;
    for (int skipped = 0; skipped < 3; skipped++) take_until(line, ' ');
    mount.group = take_until(line, ' ');
    mount.folder = take_until(line, ' ');
  }
  return mount;
}

// The process's own groups that may have the controller, and all those above them.
std::vector<Group> groups_for(const std::string& root, const std::string& controller) {
  std::vector<Group> groups;
  const std::string memberships = read_system_file(root + "/proc/self/cgroup");
  for (std::string_view rest = memberships; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    take_until(line, ':');  // The hierarchy's number.
    const std::string_view controllers = take_until(line, ':');
    std::string path(line);
    if (path.empty() || (!controllers.empty() && !lists(controllers, controller))) continue;
    const Mount mount = find_mount(root, controllers.empty() ? "" : controller, path);
    if ((path + "/").starts_with(mount.group + "/")) path.erase(0, mount.group.size());
    if (path == "/") path.clear();
    for (;; path.resize(path.rfind('/'))) {
      groups.push_back({root + mount.folder + path + "/", controllers.empty()});
      if (path.find('/') == std::string::npos) break;
    }
  }
  return groups;
}

std::optional<int64_t> number_in(const std::string& path) {
  const std::string text = read_system_file(path);
  std::string_view rest = text;
  const std::optional<int64_t> number = take_number(rest);
  return number && *number >= 0 && *number < unlimited ? number : std::nullopt;
}

// Of a file with a name and a number on each line.
std::optional<int64_t> entry_in(const std::string& path, std::string_view wanted) {
  const std::string text = read_system_file(path);
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    if (take_until(line, ' ') == wanted) return take_number(line);
  }
  return std::nullopt;
}

struct MemoryLimit {
  Group group;
  size_t size_in_bytes;
};

// The process's own are found once. Their limits may change while it runs, so those are read each time.
std::vector<Group> memory_groups(const std::string& root) {
  if (!root.empty()) return groups_for(root, "memory");
  // Never destroyed: the collector may still ask while the process exits.
  static const auto& own = *new std::vector(groups_for("", "memory"));
  return own;
}

std::optional<MemoryLimit> find_memory_limit(const std::string& root) {
  std::optional<MemoryLimit> least;
  for (const Group& group : memory_groups(root)) {
    const std::optional<size_t> limit =
        number_in(group.folder + (group.is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
    if (limit && (!least || *limit < least->size_in_bytes)) least = {group, *limit};
  }
  return least;
}

std::optional<int64_t> processor_quota_of(const Group& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (group.is_version_2) {
    std::tie(quota, period) = two_numbers_in(group.folder + "cpu.max");
  } else {
    quota = number_in(group.folder + "cpu.cfs_quota_us").value_or(0);
    period = number_in(group.folder + "cpu.cfs_period_us").value_or(0);
  }
  return quota > 0 && period > 0 ? std::optional((quota - 1) / period + 1) : std::nullopt;
}

std::optional<size_t> soft_limit(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? std::optional(limit.rlim_cur)
                                                                             : std::nullopt;
}

}  // namespace

std::optional<size_t> container_memory_limit(const std::string& root) {
  const std::optional<MemoryLimit> limit = find_memory_limit(root);
  return limit ? std::optional(limit->size_in_bytes) : std::nullopt;
}

std::optional<int32_t> container_processor_limit(const std::string& root) {
  int64_t least = INT32_MAX;
  for (const Group& group : groups_for(root, "cpu")) least = std::min(least, processor_quota_of(group).value_or(least));
  return least < INT32_MAX ? std::optional(static_cast<int32_t>(least)) : std::nullopt;
}

size_t machine_memory() { return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize(); }

size_t total_memory() { return std::min(machine_memory(), container_memory_limit().value_or(SIZE_MAX)); }

MemoryLoad memory_load(const std::string& root) {
  const size_t total = machine_memory();
  if (const std::optional<MemoryLimit> limit = find_memory_limit(root); limit && limit->size_in_bytes < total) {
    const auto& [folder, is_version_2] = limit->group;
    const std::optional<int64_t> used = number_in(folder + (is_version_2 ? "memory.current" : "memory.usage_in_bytes"));
    if (!used) return {limit->size_in_bytes, resident_memory()};
    const int64_t cache =
        entry_in(folder + "memory.stat", is_version_2 ? "inactive_file" : "total_inactive_file").value_or(0);
    return {limit->size_in_bytes, static_cast<size_t>(*used - std::min(*used, cache))};
  }
  const std::optional<int64_t> kilobytes = entry_in(root + "/proc/meminfo", "MemAvailable:");
  const size_t available = kilobytes ? *kilobytes * 1024 : sysconf(_SC_AVPHYS_PAGES) * getpagesize();
  return {total, total - std::min(total, available)};
}

size_t resident_memory() {
  const auto [mapped_pages, resident_pages] = two_numbers_in("/proc/self/statm");
  return resident_pages * getpagesize();
}

std::optional<size_t> address_space_limit() { return soft_limit(RLIMIT_AS); }
std::optional<size_t> stack_limit() { return soft_limit(RLIMIT_STACK); }

size_t mapping_limit() {
  return std::min(address_space_limit().value_or(SIZE_MAX), soft_limit(RLIMIT_DATA).value_or(SIZE_MAX));
}

int32_t processor_count() {
  constexpr unsigned long most_configurable = 0xFFFF;
  const unsigned long configured = dotnet_variable("PROCESSOR_COUNT", 10).value_or(0);
  if (configured > 0 && configured <= most_configurable) return static_cast<int32_t>(configured);
  cpu_set_t allowed;
  const int32_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : static_cast<int32_t>(std::thread::hardware_concurrency());
  static const int32_t quota = container_processor_limit().value_or(INT32_MAX);
  return std::max(std::min(count, quota), 1);
}

std::optional<unsigned long> dotnet_variable(const std::string& name, int base) {
  for (const char* prefix : {"DOTNET_", "COMPlus_"}) {
    const char* text = std::getenv((prefix + name).c_str());
    if (text == nullptr) continue;
    char* end = nullptr;
    const unsigned long number = std::strtoul(text, &end, base);
    if (end != text) return number;
  }
  return std::nullopt;
}

}  // namespace hunch::os
