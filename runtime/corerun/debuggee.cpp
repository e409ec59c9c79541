#include "runtime/corerun/debuggee.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "base/result.h"
#include "runtime/diagnostics/ipc_protocol.h"
#include "runtime/diagnostics/socket_file.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;
using namespace debugger;
using namespace std::chrono_literals;

// A program that has just started opens its socket a moment later.
constexpr auto longest_wait_for_socket = 3s;
constexpr auto time_between_tries = 50ms;
constexpr int longest_wait_for_reply_in_milliseconds = 10'000;

[[noreturn]] void fail_for(std::string_view what, int error) {
  throw Error{fmt::format("{}: {}", what, std::strerror(error))};
}

std::array<Descriptor, 2> adopt(int result, const std::array<int, 2>& ends) {
  if (result != 0) fail_for("cannot make a pipe", errno);
  return {Descriptor::from([&] { return ends[0]; }), Descriptor::from([&] { return ends[1]; })};
}

void append_texts(std::vector<std::string>& words, const Json& arguments, const char* key) {
  for (const Json& word : array_in(arguments, key)) {
    if (!word.is_string()) throw Error{fmt::format("'{}' must be an array of strings", key)};
    words.push_back(word.get<std::string>());
  }
}

// The SDK puts an executable beside each app, and that is what some editors name.
std::string program_in(const Json& arguments, const fs::path& folder) {
  const std::string program = text_in(arguments, "program");
  if (program.empty()) throw Error{"'program' must name the assembly to run"};
  return access((folder / (program + ".dll")).c_str(), F_OK) == 0 ? program + ".dll" : program;
}

std::vector<std::string> variables_in(const Json& arguments) {
  const Json& changes = object_in(arguments, "env");
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; variable++) {
    if (!changes.contains(std::string(*variable, std::strcspn(*variable, "=")))) variables.emplace_back(*variable);
  }
  for (const auto& [name, value] : changes.items()) {
    if (!value.is_null())
      variables.push_back(name + '=' + (value.is_string() ? value.get<std::string>() : value.dump()));
  }
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t process_in(const Json& arguments) {
  // An editor's list of processes yields text.
  const auto given = arguments.find("processId");
  const int64_t id = given != arguments.end() && given->is_string()
                         ? std::strtoll(given->get<std::string>().c_str(), nullptr, 10)
                         : number_in(arguments, "processId");
  if (id <= 0 || id > INT32_MAX) throw Error{"'processId' must be the id of the process to debug"};
  return static_cast<pid_t>(id);
}

// Anyone may make a file in that folder, so it asks who is listening.
Descriptor connect_to_process(pid_t id) {
  const std::string prefix = fmt::format("dotnet-diagnostic-{}-", id);
  std::error_code ignored;
  for (const fs::path& folder : {fs::temp_directory_path(ignored), fs::path("/tmp")}) {
    for (const std::string& name : Descriptor::open(folder, O_RDONLY | O_DIRECTORY).names()) {
      Descriptor socket = name.starts_with(prefix) ? connect_to((folder / name).native()) : Descriptor();
      ucred peer{};
      socklen_t size = sizeof peer;
      if (socket && getsockopt(socket.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == id)
        return socket;
    }
  }
  return {};
}

void ask_to_debug(const Descriptor& socket, pid_t id) {
  fcntl(socket.number(), F_SETFL, 0);
  const std::vector<uint8_t> request = ipc::request_to_debug();
  send(socket.number(), request.data(), request.size(), MSG_NOSIGNAL);
  const std::vector<uint8_t> accepted = ipc::success(uint32_t{0});
  std::vector<uint8_t> reply(accepted.size());
  pollfd readable{socket.number(), POLLIN, 0};
  if (poll(&readable, 1, longest_wait_for_reply_in_milliseconds) <= 0)
    throw Error{fmt::format("process {} does not answer", id)};
  recv(socket.number(), reply.data(), reply.size(), MSG_WAITALL);
  if (reply == accepted) return;
  if (reply == ipc::refuse(ipc::Refusal::Failed)) throw Error{fmt::format("process {} has a debugger already", id)};
  if (reply != ipc::refuse(ipc::Refusal::NotSupported))
    throw Error{fmt::format("process {} does not run on Hunch", id)};
  throw Error{
      fmt::format("process {} does not allow a debugger: a host must call hunch_allow_debugger, and "
                  "DOTNET_EnableDiagnostics_Debugger must not be 0",
                  id)};
}

}  // namespace

Debuggee Debuggee::launch(const Json& arguments) {
  std::array<int, 2> ends{};
  auto [socket, far_socket] = adopt(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), ends);
  auto [output, far_output] = adopt(pipe2(ends.data(), O_CLOEXEC), ends);
  auto [errors, far_errors] = adopt(pipe2(ends.data(), O_CLOEXEC), ends);
  for (const Descriptor* near : {&output, &errors}) fcntl(near->number(), F_SETFL, O_NONBLOCK);

  const std::string folder = text_in(arguments, "cwd");
  if (std::error_code ignored; !folder.empty() && !fs::is_directory(folder, ignored))
    throw Error{fmt::format("'cwd' is {}, which is not a folder", folder)};
  std::vector<std::string> words = {
      text_in(arguments, "runtimeExecutable", fs::read_symlink("/proc/self/exe").c_str())};
  append_texts(words, arguments, "runtimeArgs");
  words.insert(words.end(), {"--cache=off", fmt::format("--debugger-socket={}", far_socket.number()), "--",
                             program_in(arguments, folder)});
  append_texts(words, arguments, "args");
  std::vector<std::string> variables = variables_in(arguments);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, far_output.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, far_errors.number(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, far_socket.number(), far_socket.number());  // Keeps it open.
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t id = 0;
  const int error =
      posix_spawnp(&id, words[0].c_str(), &actions, nullptr, pointers_to(words).data(), pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail_for("cannot start " + words[0], error);
  return {id, true, std::move(socket), {std::move(output), std::move(errors)}};
}

Debuggee Debuggee::attach(const Json& arguments) {
  Debuggee debuggee{process_in(arguments)};
  for (std::chrono::milliseconds waited{};; waited += time_between_tries) {
    if (kill(debuggee.id, 0) != 0) fail_for(fmt::format("cannot debug process {}", debuggee.id), errno);
    if ((debuggee.socket = connect_to_process(debuggee.id))) break;
    if (waited >= longest_wait_for_socket) {
      throw Error{
          fmt::format("process {} has no diagnostics socket in TMPDIR or /tmp: it does not run on Hunch, or "
                      "DOTNET_EnableDiagnostics is 0",
                      debuggee.id)};
    }
    std::this_thread::sleep_for(time_between_tries);
  }
  ask_to_debug(debuggee.socket, debuggee.id);
  return debuggee;
}

}  // namespace hunch::runtime
