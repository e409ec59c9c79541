#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace hunch::os {

// The least memory limit of the process's control group and those above it, in either version of cgroups. Nothing if
// there is none. The files are read under `root`.
std::optional<size_t> container_memory_limit(const std::string& root = "");

// How many processors the process can keep busy, by its affinity and its quota, unless DOTNET_PROCESSOR_COUNT says.
int32_t processor_count();

// What `ulimit -v` sets, in bytes.
std::optional<size_t> address_space_limit();

}  // namespace hunch::os
