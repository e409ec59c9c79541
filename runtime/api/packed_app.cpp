#include "runtime/api/packed_app.h"

#include <cstdlib>
#include <filesystem>

#include "runtime/main_program.h"

namespace {

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace

int launch_packed_app(int argc, char** argv) {
  using namespace hunch::runtime;
  std::error_code ignored;
  const std::filesystem::path executable = std::filesystem::read_symlink("/proc/self/exe", ignored);
  HostEnvironment environment = HostEnvironment::of_this_process();
  environment.core_root.clear();  // It brings its own class library.
  return run_main_program({.name = executable.filename(),
                           .app_path = executable.native() + ".dll",
                           .arguments = {argv + std::min(argc, 1), argv + argc},
                           .options = {.stats = is_set("HUNCH_STATS")},
                           .rebuilds_image = is_set(rebuild_image_variable)},
                          environment);
}
