#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace hunch::os {

// The least memory limit of the process's control group and those above it, in either version of cgroups. Nothing if
// there is none. The files are read under `root`.
std::optional<size_t> container_memory_limit(const std::string& root = "");

}  // namespace hunch::os
