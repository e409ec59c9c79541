#pragma once

#include <string>

#include "runtime/hosting/host_environment.h"
#include "runtime/options/options.h"

// The image of one release's commonly used code, which serves every program.
namespace hunch::runtime {

// It need not exist.
std::string library_image_in(const std::string& folder, unsigned release);

struct LibraryFolders {
  std::string of_profiles;
  std::string of_images;
};

// Compiles one for each release that is installed now, for this processor. Returns an exit code. Errors start with
// `command`.
int precompile_library(const char* command, const LibraryFolders& folders, const Options& options,
                       const HostEnvironment& environment);

}  // namespace hunch::runtime
