#include "runtime/api/private_root.h"

#include "runtime/library_image.h"

int precompile_private_root(const char* root, const char* profile_folder) {
  using namespace hunch::runtime;
  const LibraryFolders folders{profile_folder, std::string(root) + '/' + own_folder_in_private_root};
  return precompile_library("hunch-exec", folders, {}, {.dotnet_roots = {root}});
}
