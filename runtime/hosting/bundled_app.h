#pragma once

#include <string>

#include "base/bundle.h"
#include "runtime/hosting/host_environment.h"

// What starting a single-file app takes, beyond reading its files. These throw an Error with the cause alone.
namespace hunch::runtime {

// The name of its entry assembly, without ".dll". The executable may have been renamed.
std::string name_of_bundled_app(const Bundle& bundle);

// Writes the files that .NET would extract to the folder that it would use, unless they are there, and returns that
// folder. Empty if there are none. They will be run, so the folder must be as private as the code cache's.
std::string extract_from(const Bundle& bundle, const HostEnvironment& environment);

}  // namespace hunch::runtime
