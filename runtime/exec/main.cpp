#include <fmt/core.h>
#include <getopt.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/result.h"
#include "base/text.h"
#include "runtime/exec/private_root.h"
#include "runtime/hosting/own_files.h"
#include "runtime/hosting/platform.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view help = R"(usage: hunch-exec COMMAND [arguments]

Runs COMMAND so that the .NET programs that it starts run on Hunch, and so do their children.
The installation of .NET is not changed.

  hunch-exec dotnet test
  hunch-exec bash

      --root                 Run nothing: print the folder of the private installation.
      --corerun              Run nothing: print a path for BenchmarkDotNet's --coreRun.
  -h, --help                 Show this text.
      --version              Show Hunch's version.

Environment:
  DOTNET_ROOT                The installation of .NET, in place of the one on PATH.
  XDG_CACHE_HOME             Stands for ~/.cache, whose hunch-exec holds the private installation.
  HUNCH_CACHE, HUNCH_CACHE_LIMIT
                             As for corerun.
  HUNCH_STATS                If 1, each program shows the runtime's counts and times at exit.

The exit code is the command's own, or else 125, 126 or 127 as for env.
)";

constexpr int own_failure = 125;
constexpr int command_unusable = 126;
constexpr int command_missing = 127;

enum OptionId : int { Help = 'h', ShowVersion = 256, Root, Corerun };

constexpr option long_options[] = {
    {"help", no_argument, nullptr, Help},
    {"version", no_argument, nullptr, ShowVersion},
    {"root", no_argument, nullptr, Root},
    {"corerun", no_argument, nullptr, Corerun},
    {},
};

std::string prepare(const std::string& installation) {
  return prepare_private_root(installation, {.corerun = find_own("corerun", "corerun"),
                                             .library = find_own(HUNCH_LIBRARY, HUNCH_LIBRARY_FOLDER "/" HUNCH_LIBRARY),
                                             .profile_folder = find_own("precompiled", HUNCH_INSTALLED_FILES)});
}

void direct_children_to(const std::string& root) {
  const char* path = std::getenv("PATH");
  setenv("PATH", fmt::format("{}:{}", root, path != nullptr ? path : "/bin:/usr/bin").c_str(), 1);
  setenv("DOTNET_ROOT", root.c_str(), 1);
  setenv("DOTNET_HOST_PATH", (root + "/dotnet").c_str(), 1);
  unsetenv(("DOTNET_ROOT_" + in_upper_case(architecture_name())).c_str());
  // As on corerun, an app for an older .NET runs unless it forbids that. DOTNET_ROLL_FORWARD would overrule the app.
  setenv("DOTNET_ROLL_FORWARD_ON_NO_CANDIDATE_FX", "2", 0);
}

int execute(char** command) {
  const std::string installation = find_installation();
  const std::string root = prepare(installation);
  direct_children_to(root);
  std::string launcher = root + "/dotnet";
  std::error_code ignored;
  if (std::strchr(command[0], '/') != nullptr && fs::equivalent(command[0], installation + "/dotnet", ignored))
    command[0] = launcher.data();
  execvp(command[0], command);
  const int error = errno;
  fmt::print(stderr, "hunch-exec: cannot run {}: {}\n", command[0], std::strerror(error));
  return error == ENOENT ? command_missing : command_unusable;
}

int run(int argc, char** argv) {
  // "+" stops at the command.
  const int id = getopt_long(argc, argv, "+h", long_options, nullptr);
  if ((id == Root || id == Corerun) && optind < argc) throw Error{"--root and --corerun take no command"};
  switch (id) {
    case -1:
      if (optind >= argc) throw Error{"name a command, such as dotnet test (see hunch-exec --help)"};
      return execute(argv + optind);
    case Help: fmt::print("{}", help); break;
    case ShowVersion: fmt::print("Hunch {}\n", HUNCH_VERSION); break;
    case Root: fmt::print("{}\n", prepare(find_installation())); break;
    case Corerun: fmt::print("{}\n", corerun_in(prepare(find_installation()))); break;
    default: return own_failure;  // getopt_long has said why.
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace hunch::runtime

int main(int argc, char** argv) {
  try {
    return hunch::runtime::run(argc, argv);
  } catch (const hunch::Error& error) {
    fmt::print(stderr, "hunch-exec: {}\n", error.reason);
    return hunch::runtime::own_failure;
  }
}
