#include "runtime/diagnostics/socket_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <optional>

#include "base/text.h"

namespace hunch::runtime {

// A file that must be removed. A signal handler may be the one to do it.
struct SocketPath {
  enum class State : uint8_t { Free, Changing, Bound };

  void remove() {
    // The other thread is in the middle of a system call or two. It may also be gone, if this is a forked child.
    constexpr int most_turns = 100000;
    for (int turn = 0; state == State::Changing && turn < most_turns; turn++) sched_yield();
    if (State bound = State::Bound; !state.compare_exchange_strong(bound, State::Changing)) return;
    if (process == getpid()) unlink(address.sun_path);
    state = State::Free;
  }

  std::atomic<State> state;
  pid_t process;
  sockaddr_un address;
};

namespace {

constinit std::array<SocketPath, 8> paths{};
constinit std::atomic<bool> is_process_ending = false;

std::optional<sockaddr_un> address_of(std::string_view path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) return std::nullopt;
  path.copy(address.sun_path, path.size());
  return address;
}

Descriptor new_socket() {
  return Descriptor::from([] { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); });
}

bool bind_to(const Descriptor& socket, const sockaddr_un& address) {
  const auto try_once = [&] {
    return bind(socket.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  };
  // The file gets the socket's mode, so it is never open to others.
  if (fchmod(socket.number(), S_IRUSR | S_IWUSR) != 0) return false;
  if (try_once()) return true;
  struct stat status{};
  const bool is_socket = errno == EADDRINUSE && lstat(address.sun_path, &status) == 0 && S_ISSOCK(status.st_mode);
  return is_socket && !connect_to(address.sun_path) && errno == ECONNREFUSED && unlink(address.sun_path) == 0 &&
         try_once();
}

// In clock ticks since the system started, as text. It tells this process from an earlier one with its id.
std::string_view read_start_time(std::span<char> buffer) {
  constexpr int fields_after_name = 20;
  const Descriptor file = Descriptor::from([] { return open("/proc/self/stat", O_RDONLY | O_CLOEXEC); });
  const ssize_t size = read(file.number(), buffer.data(), buffer.size());
  std::string_view text(buffer.data(), std::max<ssize_t>(size, 0));
  text.remove_prefix(text.rfind(')') + 1);
  for (int field = 0; field < fields_after_name; field++) take_until(text, ' ');
  return text.empty() ? "0" : take_until(text, ' ');
}

}  // namespace

void SocketFile::close() {
  if (path_ != nullptr) std::exchange(path_, nullptr)->remove();
  socket_ = {};
}

bool SocketFile::listen_at(std::string_view path) {
  using State = SocketPath::State;
  const std::optional<sockaddr_un> address = address_of(path);
  Descriptor socket = address ? new_socket() : Descriptor();
  if (!socket) return false;
  for (SocketPath& entry : paths) {
    if (State free = State::Free; !entry.state.compare_exchange_strong(free, State::Changing)) continue;
    entry.process = getpid();
    entry.address = *address;
    const bool is_bound = !is_process_ending && bind_to(socket, *address);
    const bool is_listening = is_bound && listen(socket.number(), SOMAXCONN) == 0;
    entry.state = is_bound ? State::Bound : State::Free;
    if (is_bound) path_ = &entry;
    if (is_listening) socket_ = std::move(socket);
    return is_listening;
  }
  return false;
}

bool SocketFile::listen_for_tools(std::string_view temporary_folder) {
  std::array<char, 1024> status;
  std::array<char, sizeof(sockaddr_un)> path;
  const size_t size = fmt::format_to_n(path.data(), path.size(), "{}/dotnet-diagnostic-{}-{}-socket", temporary_folder,
                                       getpid(), read_start_time(status))
                          .size;
  return size < path.size() && listen_at({path.data(), size});
}

Descriptor SocketFile::accept() const {
  return Descriptor::from([&] { return accept4(number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK); });
}

void remove_socket_files() {
  is_process_ending = true;
  for (SocketPath& path : paths) path.remove();
}

// The class library replaces these handlers. If the program does not cancel a signal, it puts ours back and raises the
// signal again.
void remove_socket_files_at_stop_signal() {
  if (getpid() == 1) return;  // The first process of a container outlives a signal that it does not handle.
  for (const int number : {SIGINT, SIGTERM}) {
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = [](int signal) {
      remove_socket_files();
      raise(signal);
    };
    action.sa_flags = SA_RESTART | SA_ONSTACK | SA_RESETHAND;
    sigaction(number, &action, nullptr);
  }
}

Descriptor connect_to(std::string_view path) {
  const std::optional<sockaddr_un> address = address_of(path);
  Descriptor socket = address ? new_socket() : Descriptor();
  if (!socket || connect(socket.number(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) != 0)
    return {};
  return socket;
}

}  // namespace hunch::runtime
