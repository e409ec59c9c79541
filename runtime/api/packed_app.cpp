#include "runtime/api/packed_app.h"

#include <filesystem>

#include "runtime/main_program.h"

namespace {

// The app's path is the executable's, and then `ending`.
int launch(const char* ending, int argc, char** argv) {
  using namespace hunch::runtime;
  std::error_code ignored;
  const std::filesystem::path executable = std::filesystem::read_symlink("/proc/self/exe", ignored);
  HostEnvironment environment = HostEnvironment::of_this_process();
  environment.core_root.clear();  // It brings its own class library.
  return run_main_program({.name = executable.filename(),
                           .app_path = executable.native() + ending,
                           .arguments = {argv + std::min(argc, 1), argv + argc},
                           .options = {.stats = is_variable_on("HUNCH_STATS")},
                           .rebuilds_image = is_variable_on(rebuild_image_variable)},
                          environment);
}

}  // namespace

int launch_packed_app(int argc, char** argv) { return launch(".dll", argc, argv); }
int launch_single_file(int argc, char** argv) { return launch("", argc, argv); }
