#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "runtime/options/options.h"

namespace hunch::runtime {

// That name in XDG_CACHE_HOME or ~/.cache. Empty if neither is known.
std::string folder_in_user_cache(std::string_view name);

// What Options::cache_path is for a folder that someone named. It is empty if the name is, or if the folder lies in a
// home that does not exist: an account that was given none is not to gain one.
std::string cache_path_for(std::string_view folder);

// Sets the cache's path and limit for a program that has its process to itself. The first of these decides: `choice`,
// HUNCH_CACHE (each a folder or "off"), XDG_CACHE_HOME and HOME. Fails if HUNCH_CACHE_LIMIT is no size.
std::optional<Error> choose_cache(Options& options, std::string_view choice);

}  // namespace hunch::runtime
