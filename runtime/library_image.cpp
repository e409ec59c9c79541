#include "runtime/library_image.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/os_stack.h"
#include "runtime/hosting/launch_plan.h"
#include "runtime/runtime.h"

namespace hunch::runtime {
namespace {

int refuse(const char* command, const Error& error) {
  fmt::print(stderr, "{}: the class library was not precompiled: {}\n", command, error.reason);
  return EXIT_FAILURE;
}

int precompile(const char* command, const LibraryFolders& folders, Options options, LaunchPlan plan) {
  os::widen_main_stack();
  options.profile_path = fmt::format("{}/common-{}.profile", folders.of_profiles, plan.release());
  options.saved_image_path = library_image_in(folders.of_images, plan.release());
  options.saves_library_image = true;
  Result<std::unique_ptr<Runtime>> runtime = Runtime::create(std::move(options), std::move(plan));
  if (!runtime) return refuse(command, runtime.error());
  Result<int> exit_code = (*runtime)->save_image();
  return exit_code ? *exit_code : refuse(command, exit_code.error());
}

}  // namespace

std::string library_image_in(const std::string& folder, unsigned release) {
  return fmt::format("{}/library-{}.image", folder, release);
}

int precompile_library(const char* command, const LibraryFolders& folders, const Options& options,
                       const HostEnvironment& environment) {
  Result<std::vector<LaunchPlan>> plans = plan_each_release(options, environment);
  if (!plans) return refuse(command, plans.error());
  int exit_code = EXIT_SUCCESS;
  for (const LaunchPlan& plan : *plans) {
    // A runtime keeps what it knows of its class library for the life of the process.
    const pid_t child = fork();
    if (child == 0) std::exit(precompile(command, folders, options, plan));
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child) status = refuse(command, {std::strerror(errno)});
    if (status != 0) exit_code = EXIT_FAILURE;
  }
  return exit_code;
}

}  // namespace hunch::runtime
