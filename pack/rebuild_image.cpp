#include "pack/rebuild_image.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "base/result.h"
#include "runtime/api/packed_app.h"

namespace hunch::pack {

void rebuild_image(const std::string& launcher, bool is_quiet) {
  // Its one line counts as progress, which goes to stderr.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (is_quiet) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  } else {
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  }
  setenv(rebuild_image_variable, "1", 1);
  char* const arguments[] = {const_cast<char*>(launcher.c_str()), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, launcher.c_str(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  unsetenv(rebuild_image_variable);
  if (error != 0) throw Error{fmt::format("cannot run {} to compile its image: {}", launcher, std::strerror(error))};
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    throw Error{fmt::format("{} could not compile its image", launcher)};
}

}  // namespace hunch::pack
