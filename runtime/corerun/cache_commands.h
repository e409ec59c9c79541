#pragma once

#include <string_view>

// --show-cache and --clear-cache. `choice` is what --cache says, if anything. Each returns the process's exit code.
namespace hunch::runtime {

int show_cache(std::string_view choice);
int clear_cache(std::string_view choice);

}  // namespace hunch::runtime
