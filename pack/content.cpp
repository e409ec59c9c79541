#include "pack/content.h"

#include <fmt/core.h>

#include <algorithm>

namespace hunch::pack {
namespace {

namespace fs = std::filesystem;

struct Lister {
  void list(const fs::path& folder) {
    const auto is_this_folder = [&](const fs::path& outer) { return fs::equivalent(outer, home / folder); };
    if (std::ranges::any_of(open_folders, is_this_folder)) return skip(folder, "it links to a folder that holds it");
    if (fs::is_empty(home / folder)) return content.names.push_back(folder);
    open_folders.push_back(home / folder);
    for (const fs::directory_entry& entry : fs::directory_iterator(home / folder)) {
      const fs::path name = folder / entry.path().filename();
      std::error_code ignored;
      if (!wants(name)) continue;
      if (entry.is_directory(ignored)) {
        list(name);
      } else if (entry.is_regular_file(ignored)) {
        content.names.push_back(name);
      } else {
        skip(name, entry.exists(ignored) ? "it is neither a file nor a folder" : "it links to nothing");
      }
    }
    open_folders.pop_back();
  }

  void skip(const fs::path& name, std::string_view why) {
    content.warnings.insert(fmt::format("{} is left out, since {}", (home / name).native(), why));
  }

  const fs::path& home;
  FunctionRef<bool(const fs::path&)> wants;
  std::vector<fs::path> open_folders;
  Content content;
};

}  // namespace

Content list_content(const fs::path& home, FunctionRef<bool(const fs::path&)> wants) {
  Lister lister{home, wants};
  lister.list({});
  return std::move(lister.content);
}

}  // namespace hunch::pack
