#pragma once

#include <string>

// A private root is a mirror of the user's installation of .NET whose runtime is Hunch. Whatever starts from it runs on
// Hunch, and its build servers are apart from the installation's, since those go by their folder.
//
//   ~/.cache/hunch-exec/0123456789abcdef/    One for each installation of .NET and of Hunch.
//     dotnet, host/, sdk/, shared/, ...      See mirror.h.
//     hunch/installation                     A link to what it mirrors.
//     hunch/stamp                            What it was made from.
//     hunch/library-10.image
//     hunch/launcher/corerun                 For BenchmarkDotNet, which copies the whole folder of its corerun.
namespace hunch::runtime {

struct HunchFiles {
  std::string corerun;
  std::string library;
  std::string profile_folder;
};

// The real folder of the installation that corerun would look in first, of those that have a launcher and a release
// that Hunch supports. It is never a private root. Throws an Error.
std::string find_installation();

// Returns its path, after making it if it is missing or either installation has changed. Throws an Error.
std::string prepare_private_root(const std::string& installation, const HunchFiles& hunch);

std::string corerun_in(const std::string& root);

}  // namespace hunch::runtime
