#pragma once

#include <string>
#include <vector>

#include "runtime/hosting/host_environment.h"

// Runtime identifiers, such as linux-x64, by which a deps.json says whom an asset is for.
namespace hunch::runtime {

// DOTNET_RUNTIME_ID, or else the portable one.
std::string own_identifier(const HostEnvironment& environment);

// Those that this platform answers to, from the best fit to the worst.
std::vector<std::string> portable_identifiers(const HostEnvironment& environment);

// The same for an app that sets UseRidGraph: the distribution's, such as debian.12-x64, and what the "runtimes" of the
// framework's deps.json say that it falls back on.
std::vector<std::string> identifiers_in_graph(const std::string& dependencies_path, const HostEnvironment& environment);

std::string architecture_name();  // "x64"

}  // namespace hunch::runtime
