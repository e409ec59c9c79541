#pragma once

#include <filesystem>

namespace hunch::runtime {

// Makes the folder `mirror` an installation of .NET that has all that `installation` has, but `library` in place of
// CoreCLR and none of the frameworks that Hunch cannot run. Throws a filesystem_error.
//
// It is mostly links. But .NET's launchers resolve the links to a program, and the SDK then starts its children with
// the `dotnet` that lies above it, so programs are copied.
void mirror_installation(const std::filesystem::path& installation, const std::filesystem::path& library,
                         const std::filesystem::path& mirror);

}  // namespace hunch::runtime
