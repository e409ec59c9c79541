#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

// A container's limit is the least of those of the process's control group and the groups above it, in either version
// of cgroups. Where there is a `root`, the system's files are read under it.
namespace hunch::os {

// Nothing if there is none.
std::optional<size_t> container_memory_limit(const std::string& root = "");
std::optional<int32_t> container_processor_limit(const std::string& root = "");

struct MemoryLoad {
  size_t total_bytes;
  size_t used_bytes;  // By all processes, less the cache of files that the system would drop.
};

size_t machine_memory();

// The container's if it has less than the machine, and otherwise the machine's.
size_t total_memory();
MemoryLoad memory_load(const std::string& root = "");

size_t resident_memory();  // Of this process.

// How many processors the process can keep busy, by its affinity and its quota, unless DOTNET_PROCESSOR_COUNT says.
int32_t processor_count();

// What `ulimit -v` and `ulimit -s` set, in bytes.
std::optional<size_t> address_space_limit();
std::optional<size_t> stack_limit();

// How much private memory the process may map, by `ulimit -v` and `ulimit -d`. SIZE_MAX if there is no limit.
size_t mapping_limit();

// The variable DOTNET_`name`, or the older COMPlus_`name`, as a number. Nothing if it is not set to one.
std::optional<unsigned long> dotnet_variable(const std::string& name, int base);

}  // namespace hunch::os
