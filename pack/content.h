#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "base/function_ref.h"

namespace hunch::pack {

struct Content {
  std::vector<std::filesystem::path> names;  // Of files and empty folders, within the folder that was listed.
  std::set<std::string> warnings;            // Of what can be neither copied nor followed.
};

// All that is under `home`, through any links, less what `wants` turns down. Turning down a folder skips all of it.
Content list_content(const std::filesystem::path& home, FunctionRef<bool(const std::filesystem::path& name)> wants);

}  // namespace hunch::pack
