#include "tests/support/corerun.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <iterator>

#include "base/check.h"
#include "tests/support/paths.h"

namespace hunch::testing {

Outcome run_corerun(const std::vector<std::string>& arguments, const std::vector<std::string>& environment) {
  const char* other_build = std::getenv("HUNCH_TESTED_CORERUN");
  std::vector<std::string> words = {other_build ? other_build : HUNCH_BUILD_DIR "/corerun"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run_program(words, environment);
}

Outcome run_program(const std::vector<std::string>& words, const std::vector<std::string>& environment) {
  std::vector<std::string> command = {"timeout",
                                      "--signal=KILL",
                                      "120",
                                      "env",
                                      "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
                                      "HUNCH_CACHE=off",
                                      "HUNCH_REQUIRE_TIER1=1",
                                      "HUNCH_CHECKED=1"};
  command.insert(command.end(), environment.begin(), environment.end());
  command.insert(command.end(), words.begin(), words.end());
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);

  const TemporaryDirectory scratch;
  const std::string out = scratch.write("out");
  const std::string err = scratch.write("err");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY, 0);
  pid_t child = 0;
  HUNCH_CHECK(posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ) == 0);
  posix_spawn_file_actions_destroy(&actions);

  int status = 0;
  HUNCH_CHECK(waitpid(child, &status, 0) == child);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read_file(out), read_file(err)};
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  HUNCH_CHECK(file.is_open());
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace hunch::testing
