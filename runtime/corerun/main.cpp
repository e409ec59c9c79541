#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

#include "runtime/corerun/cache_commands.h"
#include "runtime/corerun/command_line.h"
#include "runtime/corerun/debug_adapter.h"
#include "runtime/hosting/own_files.h"
#include "runtime/library_image.h"
#include "runtime/main_program.h"

namespace hunch::runtime {
namespace {

std::string library_folder() { return find_own("precompiled", HUNCH_INSTALLED_FILES); }
std::string library_image_path(unsigned release) { return library_image_in(library_folder(), release); }

int precompile(const Options& options) {
  return precompile_library("corerun", {library_folder(), library_folder()}, options,
                            HostEnvironment::of_this_process());
}

int run(const CommandLine& command_line) {
  return run_main_program({.name = "corerun",
                           .app_path = command_line.app_path,
                           .arguments = command_line.app_arguments,
                           .options = command_line.options,
                           .cache_choice = command_line.cache_choice,
                           .compiles_all = command_line.compiles_all,
                           .library_image_for = library_image_path},
                          HostEnvironment::of_this_process());
}

int obey(Result<CommandLine> command_line) {
  if (!command_line) {
    fmt::print(stderr, "corerun: {} (see corerun --help)\n", command_line.error().reason);
    return EXIT_FAILURE;
  }
  switch (command_line->action) {
    case CommandLine::Action::Run: return run(*command_line);
    case CommandLine::Action::ShowCache: return show_cache(command_line->cache_choice);
    case CommandLine::Action::ClearCache: return clear_cache(command_line->cache_choice);
    case CommandLine::Action::PrecompileLibrary: return precompile(command_line->options);
    case CommandLine::Action::AdaptDebugger: return run_debug_adapter();
    case CommandLine::Action::ShowHelp: fmt::print("{}", help_text()); break;
    case CommandLine::Action::ShowVersion: fmt::print("Hunch {}\n", HUNCH_VERSION); break;
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace hunch::runtime

int main(int argc, char** argv) {
  // With no heap at all, not even std::bad_alloc can be thrown.
  if (void* volatile probe = std::malloc(1)) {
    std::free(probe);
    return hunch::runtime::obey(hunch::runtime::parse_command_line(argc, argv));
  }
  std::fputs("corerun: out of memory: see ulimit -d and -v\n", stderr);
  return EXIT_FAILURE;
}
