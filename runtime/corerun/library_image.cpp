#include "runtime/corerun/library_image.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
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

int precompile(Options options, LaunchPlan plan) {
  os::widen_main_stack();
  options.profile_path = library_folder() / fmt::format("common-{}.profile", plan.release());
  options.saved_image_path = library_image_path(plan.release());
  options.saves_library_image = true;
  Result<std::unique_ptr<Runtime>> runtime = Runtime::create(std::move(options), std::move(plan));
  if (!runtime) return refuse(runtime.error());
  Result<int> exit_code = (*runtime)->save_image();
  return exit_code ? *exit_code : refuse(exit_code.error());
}

// A runtime keeps what it knows of its class library for the life of the process.
bool precompile_in_child(const Options& options, const LaunchPlan& plan) {
  const pid_t child = fork();
  if (child == 0) std::exit(precompile(options, plan));
  int status = 0;
  if (child > 0 && waitpid(child, &status, 0) == child) return status == 0;
  refuse({std::strerror(errno)});
  return false;
}

}  // namespace

std::string library_image_path(unsigned release) { return library_folder() / fmt::format("library-{}.image", release); }

int precompile_library(const Options& options) {
  Result<std::vector<LaunchPlan>> plans = plan_each_release(options, HostEnvironment::of_this_process());
  if (!plans) return refuse(plans.error());
  bool has_made_all = true;
  for (const LaunchPlan& plan : *plans) has_made_all &= precompile_in_child(options, plan);
  return has_made_all ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace hunch::runtime
