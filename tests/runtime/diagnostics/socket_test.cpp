// The diagnostics socket, as its clients see it. Each program has a folder of its own for it.

#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "base/check.h"
#include "base/function_ref.h"
#include "tests/runtime/diagnostics/messages.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr uint16_t success = 0xFF00;
constexpr uint16_t failure = 0xFFFF;

bool eventually(FunctionRef<bool()> condition) {
  for (int turn = 0; turn < 60000 && !condition(); turn++) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return condition();
}

class Socket {
 public:
  explicit Socket(int number = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) : number(number) {
    const timeval patience{.tv_sec = 60};
    setsockopt(number, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  }
  Socket(const Socket&) = delete;
  ~Socket() { close(number); }

  // `call` is connect or bind.
  bool reach(int (*call)(int, const sockaddr*, socklen_t), const std::string& path) const {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return call(number, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  }

  void write(const std::string& bytes) const { send(number, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  // Less only at the end.
  std::string read(size_t size = SIZE_MAX) const {
    std::string bytes;
    char part[4096];
    for (ssize_t count = 0; size > 0 && (count = recv(number, part, std::min(size, sizeof part), 0)) > 0; size -= count)
      bytes.append(part, count);
    return bytes;
  }

  const int number;
};

const std::string& waiting() {
  static const std::string path = testing::compiled_assembly("tests/runtime/diagnostics/waiting.cs");
  return path;
}

class DiagnosticSocket : public ::testing::Test {
 protected:
  ~DiagnosticSocket() override {
    if (child_ != 0) end_by(SIGKILL);
  }

  void spawn(std::vector<std::string> words = {}) {
    words.insert(words.begin(), {"env", "HUNCH_CACHE=off", "HUNCH_CHECKED=1", "TMPDIR=" + folder_.path()});
    const char* other_build = std::getenv("HUNCH_TESTED_CORERUN");
    words.insert(words.end(), {other_build ? other_build : HUNCH_BUILD_DIR "/corerun", waiting()});
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);
    int ends[2];
    HUNCH_CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    console_.emplace(ends[0]);
    const Socket other_end(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    HUNCH_CHECK(posix_spawnp(&child_, argv[0], &actions, nullptr, argv.data(), environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
  }

  void start() {
    spawn();
    ASSERT_EQ(next_line(), "started");
    ASSERT_TRUE(eventually([&] { return Socket().reach(connect, path()); }));
  }

  std::string next_line() const {
    std::string line;
    for (std::string next; !(next = console_->read(1)).empty() && next != "\n";) line += next;
    return line;
  }

  std::string tell(const std::string& line) const {
    console_->write(line + "\n");
    return next_line();
  }

  // Returns the exit code, as a shell has it. 0 ends its input.
  int end_by(int signal) {
    signal != 0 ? kill(child_, signal) : shutdown(console_->number, SHUT_WR);
    int status = 0;
    waitpid(std::exchange(child_, 0), &status, 0);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }

  // Empty if there is no socket.
  std::string path() const {
    for (const fs::path& file : fs::directory_iterator(folder_.path())) {
      if (file.filename().string().starts_with("dotnet-diagnostic-")) return file;
    }
    return "";
  }

  std::unique_ptr<Socket> send(const std::string& request) const {
    auto client = std::make_unique<Socket>();
    EXPECT_TRUE(client->reach(connect, path()));
    client->write(request);
    return client;
  }

  std::string ask(const std::string& request) const { return send(request)->read(); }

  const testing::TemporaryDirectory folder_;
  std::optional<Socket> console_;
  pid_t child_ = 0;
};

TEST_F(DiagnosticSocket, IsItsOwnersAloneAndDescribesTheProcess) {
  start();
  EXPECT_THAT(path(), HasSubstr(fmt::format("/dotnet-diagnostic-{}-", child_)));
  EXPECT_EQ(fs::status(path()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  const std::string reply = ask(message(0x0408));
  EXPECT_EQ(reply.substr(20, 12), bytes_of<uint32_t>(1) + bytes_of<uint64_t>(child_));
  EXPECT_THAT(reply, HasSubstr(counted_text(u"Linux")));
  EXPECT_THAT(reply, HasSubstr(counted_text(u"waiting")));
}

TEST_F(DiagnosticSocket, GoesHoweverTheProgramEnds) {
  const std::tuple<const char*, int, int> endings[] = {
      {"stay", 0, 0}, {"exit", 0, 3}, {"throw", 0, 128 + SIGABRT}, {"stay", SIGTERM, 128 + SIGTERM}};
  for (const auto& [line, signal, exit_code] : endings) {
    start();
    tell(line);
    EXPECT_EQ(end_by(signal), exit_code);
    ASSERT_EQ(path(), "") << exit_code;
  }
}

TEST_F(DiagnosticSocket, CanBeTurnedOff) {
  for (const char* setting : {"DOTNET_EnableDiagnostics=0", "DOTNET_EnableDiagnostics_IPC=0"}) {
    spawn({setting, "DOTNET_DefaultDiagnosticPortSuspend=1"});
    EXPECT_EQ(next_line(), "started");
    EXPECT_EQ(path(), "");
    EXPECT_EQ(end_by(0), 0);
  }
}

TEST_F(DiagnosticSocket, RefusesWhatIsMalformed) {
  start();
  EXPECT_EQ(ask(std::string(20, 'x')), message(failure, bytes_of(0x80131386)));
  EXPECT_EQ(ask(message(0x0103)), message(failure, bytes_of(0x80131515)));
  EXPECT_EQ(ask(message(0x0201, bytes_of<uint64_t>(99))), message(failure, bytes_of(0x80070057)));
  const auto cut_short = send(trace_request(u"Shop").substr(0, 30));
  shutdown(cut_short->number, SHUT_WR);
  EXPECT_EQ(cut_short->read(), message(failure, bytes_of(0x80131384)));
}

TEST_F(DiagnosticSocket, ReadsAndChangesTheEnvironment) {
  start();
  EXPECT_EQ(ask(message(0x0403, counted_text(u"SEASON") + counted_text(u"spring"))), message(success, bytes_of(0)));
  EXPECT_EQ(tell("SEASON"), "spring");
  EXPECT_THAT(ask(message(0x0402)), HasSubstr(counted_text(u"SEASON=spring")));
}

TEST_F(DiagnosticSocket, ClientsThatStallHoldUpNobody) {
  start();
  std::vector<std::unique_ptr<Socket>> silent(100);
  for (auto& client : silent) client = send("DOTNET_IPC");
  const auto deaf = send(trace_request(u"Shop"));
  EXPECT_THAT(deaf->read(28), StartsWith(message(success, std::string(8, '\0')).substr(0, 20)));
  EXPECT_EQ(tell("flood"), "done");
  EXPECT_THAT(ask(message(0x0400)), HasSubstr(counted_text(u"Linux")));
  EXPECT_EQ(end_by(0), 0);
}

TEST_F(DiagnosticSocket, ASourceIsEnabledWhileAnySessionWantsIt) {
  start();
  EXPECT_EQ(tell("enabled"), "False");
  const auto first = send(trace_request(u"shop"));
  const std::string id = first->read(28).substr(20);
  EXPECT_EQ(tell("enabled"), "True");
  auto second = send(trace_request(u"Shop"));
  second->read(28);
  EXPECT_EQ(ask(message(0x0201, id)), message(success, id));
  EXPECT_THAT(first->read(), StartsWith("Nettrace"));
  EXPECT_EQ(tell("enabled"), "True");
  second.reset();  // It vanishes without a word.
  EXPECT_TRUE(eventually([&] { return tell("enabled") == "False"; }));
}

TEST_F(DiagnosticSocket, APortThatSuspendsSeesTheProgramFromItsStart) {
  const std::string port = folder_.path() + "/port";
  spawn({"DOTNET_DiagnosticPorts=" + port + ";" + folder_.path() + "/absent,nosuspend,suspend"});
  ASSERT_TRUE(eventually([&] { return !path().empty(); }));  // So it has to try again.
  const Socket listener;
  ASSERT_TRUE(listener.reach(bind, port) && listen(listener.number, 1) == 0);
  const auto next_connection = [&] {
    auto connection = std::make_unique<Socket>(accept4(listener.number, nullptr, nullptr, SOCK_CLOEXEC));
    const std::string greeting = connection->read(34);
    EXPECT_EQ(greeting.substr(0, 7) + greeting.substr(24, 8), "ADVR_V1" + bytes_of<uint64_t>(child_));
    return connection;
  };
  const auto trace = next_connection();
  trace->write(trace_request(u"Shop"));
  EXPECT_EQ(trace->read(28).size(), 28U);
  EXPECT_EQ(ask(message(0x0401)), message(success, bytes_of(0)));  // That is not the port that it waits for.
  const auto resumption = next_connection();
  char byte = 0;
  EXPECT_LT(recv(console_->number, &byte, 1, MSG_DONTWAIT), 0);
  resumption->write(message(0x0401));
  EXPECT_EQ(resumption->read(), message(success, bytes_of(0)));
  EXPECT_EQ(next_line(), "started");
  EXPECT_EQ(tell("enabled"), "True");
}

TEST_F(DiagnosticSocket, APortMayListen) {
  const std::string port = folder_.path() + "/port";
  spawn({"DOTNET_DiagnosticPorts=" + port + ",listen"});
  ASSERT_TRUE(eventually([&] { return Socket().reach(connect, port); }));
  const Socket client;
  ASSERT_TRUE(client.reach(connect, port));
  client.write(message(0x0401));
  EXPECT_EQ(next_line(), "started");
  EXPECT_EQ(end_by(0), 0);
  EXPECT_TRUE(fs::is_empty(folder_.path()));
}

TEST(DiagnosticSettings, AMistakeIsNamed) {
  const auto error_with = [](const std::vector<std::string>& settings) {
    return testing::run_corerun({waiting()}, settings).err;
  };
  EXPECT_THAT(error_with({"DOTNET_DiagnosticPorts=port,nosupsend"}), HasSubstr("not 'nosupsend'"));
  EXPECT_THAT(error_with({"DOTNET_EnableEventPipe=1", "DOTNET_EventPipeConfig=Shop:all"}),
              HasSubstr("DOTNET_EventPipeConfig has 'all' in place of hexadecimal keywords"));
  EXPECT_THAT(error_with({"DOTNET_EnableEventPipe=1", "DOTNET_EventPipeOutputPath=/dev/null/trace"}),
              HasSubstr("cannot write /dev/null/trace"));
}

}  // namespace
}  // namespace hunch::runtime
