#include "runtime/corerun/library_image.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/os_stack.h"
#include "runtime/hosting/launch_plan.h"
#include "runtime/runtime.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;

// Beside this program in a build, and in its own place once installed.
fs::path library_folder() {
  std::error_code ignored;
  const fs::path home = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  const fs::path built = home / "precompiled";
  return access(built.c_str(), F_OK) == 0 ? built : (home / HUNCH_INSTALLED_FILES).lexically_normal();
}

int refuse(const Error& error) {
  fmt::print(stderr, "corerun: the class library was not precompiled: {}\n", error.reason);
  return EXIT_FAILURE;
}

}  // namespace

std::string library_image_path() { return library_folder() / "library.image"; }

int precompile_library(Options options) {
  os::widen_main_stack();
  options.profile_path = library_folder() / "common.profile";
  options.saved_image_path = library_image_path();
  options.saves_library_image = true;
  Result<LaunchPlan> plan = plan_all_frameworks(options, HostEnvironment::of_this_process());
  if (!plan) return refuse(plan.error());
  Result<std::unique_ptr<Runtime>> runtime = Runtime::create(std::move(options), std::move(*plan));
  if (!runtime) return refuse(runtime.error());
  Result<int> exit_code = (*runtime)->save_image();
  return exit_code ? *exit_code : refuse(exit_code.error());
}

}  // namespace hunch::runtime
