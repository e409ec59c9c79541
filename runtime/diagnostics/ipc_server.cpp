#include "runtime/diagnostics/ipc_server.h"

#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstdio>
#include <thread>

namespace hunch::runtime {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_connections = 64;  // The oldest gives way, so those that stall shut nobody out.
constexpr size_t stack_size_in_bytes = 256 << 10;
constexpr std::chrono::milliseconds shortest_pause = 10ms;  // Between tries to connect to a port.
constexpr std::chrono::milliseconds longest_pause = 500ms;
constexpr std::chrono::milliseconds rest_without_resources = 100ms;
// Making a socket and removing it would add 4% to the shortest programs, which no tool is quick enough to catch.
constexpr std::chrono::milliseconds wait_before_listening = 10ms;
constexpr std::chrono::seconds wait_before_notice = 5s;

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

IpcServer::IpcServer(const DiagnosticSettings& settings, bool is_urgent, Handler handler)
    : settings_(settings), handler_(std::move(handler)) {
  ports_.emplace_back(DiagnosticPort{.listens = true, .suspends = settings.suspends_for_default_port});
  for (const DiagnosticPort& address : settings.ports) ports_.emplace_back(address);
  // So that the thread allocates nothing, and gets no heap of its own, until it has a client.
  watched_.reserve(1 + ports_.size());
  stop_event_ = Descriptor::from([] { return eventfd(0, EFD_CLOEXEC); });
  if (!stop_event_) return;
  if (is_urgent || ports_.size() > 1 || settings.suspends_for_default_port) open_listeners();

  sigset_t all_signals;
  sigfillset(&all_signals);
  sigdelset(&all_signals, SIGURG);  // A crash stops threads with it.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size_in_bytes);
  pthread_attr_setsigmask_np(&attributes, &all_signals);
  const auto start = [](void* self) -> void* {
    static_cast<IpcServer*>(self)->run();
    return nullptr;
  };
  if (pthread_t thread{}; pthread_create(&thread, &attributes, start, this) == 0) thread_ = thread;
  pthread_attr_destroy(&attributes);
}

void IpcServer::stop() {
  if (thread_) {
    eventfd_write(stop_event_.number(), 1);
    pthread_join(*thread_, nullptr);
  }
  const std::lock_guard lock(mutex_);
  thread_.reset();
  connections_.clear();
  for (Port& port : ports_) port.listener.close();
  stop_event_ = {};
}

const Guid& IpcServer::cookie() {
  static const Guid cookie = [] {
    Guid random{};
    std::ignore = getrandom(random.data(), random.size(), 0);
    return random;
  }();
  return cookie;
}

void IpcServer::wait_until_resumed() {
  // Nobody could reach a port that failed to listen.
  const auto holds_back = [](const Port& port) {
    return port.address.suspends && (!port.address.listens || port.listener.number() >= 0);
  };
  const auto is_resumed = [&] { return std::ranges::none_of(ports_, holds_back); };
  std::unique_lock lock(mutex_);
  if (!thread_ || resumed_.wait_for(lock, wait_before_notice, is_resumed)) return;
  std::fputs(
      "hunch: the program waits for a diagnostic tool to resume it, as DOTNET_DiagnosticPorts or "
      "DOTNET_DefaultDiagnosticPortSuspend asks.\n",
      stderr);
  resumed_.wait(lock, is_resumed);
}

void IpcServer::open_listeners() {
  has_opened_listeners_ = true;
  for (Port& port : ports_) {
    if (port.address.path.empty()) {
      port.listener.listen_for_tools(settings_.temporary_folder);
    } else if (port.address.listens && !port.listener.listen_at(port.address.path)) {
      std::fprintf(stderr, "hunch: cannot listen at the diagnostic port %s\n", port.address.path.c_str());
    }
  }
}

void IpcServer::run() {
  if (!has_opened_listeners_) {
    if (pollfd stop{stop_event_.number(), POLLIN, 0}; poll(&stop, 1, wait_before_listening.count()) > 0) return;
    open_listeners();
  }
  pthread_setname_np(pthread_self(), "Diagnostic port");
  for (bool goes_on = true; goes_on;) {
    try {
      goes_on = serve_once();
    } catch (const std::bad_alloc&) {
      connections_.clear();
      for (Port& port : ports_) port.has_connection = false;
      std::this_thread::sleep_for(rest_without_resources);
    }
  }
}

bool IpcServer::serve_once() {
  const int timeout = connect_to_ports();
  watched_.assign(1, {stop_event_.number(), POLLIN, 0});
  for (const Port& port : ports_) watched_.push_back({port.listener.number(), POLLIN, 0});
  for (const Connection& connection : connections_)
    watched_.push_back({connection.socket.number(), connection.unsent.empty() ? short{POLLIN} : short{POLLOUT}, 0});
  if (poll(watched_.data(), watched_.size(), timeout) < 0) std::this_thread::sleep_for(rest_without_resources);
  // Native code may close descriptors that are not its own.
  const auto is_closed = [](const pollfd& watched) { return (watched.revents & POLLNVAL) != 0; };
  if (watched_[0].revents != 0 || std::ranges::any_of(watched_, is_closed)) return false;

  const pollfd* result = &watched_[1 + ports_.size() - 1];
  for (auto connection = connections_.begin(); connection != connections_.end();) {
    if ((++result)->revents == 0 || advance(*connection)) {
      ++connection;
    } else {
      if (!connection->is_answered) let_port_reconnect(*connection->port, true);
      connection = connections_.erase(connection);
    }
  }
  result = watched_.data();
  for (Port& port : ports_) {
    if ((++result)->revents != 0) accept_from(port);
  }
  return true;
}

// Returns the milliseconds until it should be called again, or -1.
int IpcServer::connect_to_ports() {
  std::optional<std::chrono::milliseconds> soonest;
  for (Port& port : ports_) {
    if (port.address.listens || port.has_connection) continue;
    if (Clock::now() >= port.next_try) {
      if (Descriptor socket = connect_to(port.address.path)) {
        connections_.push_back({&port, std::move(socket), {}, ipc::advertisement(cookie())});
        port.has_connection = true;
        continue;
      }
      let_port_reconnect(port, true);
    }
    const auto left = std::max(std::chrono::ceil<std::chrono::milliseconds>(port.next_try - Clock::now()), 0ms);
    soonest = std::min(soonest.value_or(left), left);
  }
  return soonest ? static_cast<int>(soonest->count()) : -1;
}

void IpcServer::let_port_reconnect(Port& port, bool has_failed) {
  port.has_connection = false;
  port.pause = has_failed ? std::clamp(port.pause * 5 / 4, shortest_pause, longest_pause) : 0ms;
  port.next_try = Clock::now() + port.pause;
}

void IpcServer::accept_from(Port& port) {
  Descriptor socket = port.listener.accept();
  if (!socket) return std::this_thread::sleep_for(would_block() ? 0ms : rest_without_resources);
  const auto may_give_way = [](const Connection& old) { return old.port->address.listens || old.is_answered; };
  if (connections_.size() >= most_connections + ports_.size())
    connections_.erase(std::ranges::find_if(connections_, may_give_way));
  connections_.push_back({&port, std::move(socket)});
}

// Returns whether the connection has more to do.
bool IpcServer::advance(Connection& connection) {
  const int socket = connection.socket.number();
  if (std::vector<uint8_t>& unsent = connection.unsent; !unsent.empty()) {
    const ssize_t count = send(socket, unsent.data(), unsent.size(), MSG_NOSIGNAL);
    if (count < 0) return would_block();
    unsent.erase(unsent.begin(), unsent.begin() + count);
    return !unsent.empty() || !connection.is_answered;
  }
  std::vector<uint8_t>& request = connection.request;
  const size_t known = request.size();
  request.resize(known + ipc::missing_bytes(request));
  const ssize_t count = recv(socket, &request[known], request.size() - known, 0);
  request.resize(known + std::max<ssize_t>(count, 0));
  if (count < 0) return would_block();
  if (count == 0 && request.empty()) return false;
  if (count == 0 || ipc::missing_bytes(request) == 0) answer(connection);
  return !connection.is_answered || !connection.unsent.empty();
}

void IpcServer::answer(Connection& connection) {
  connection.is_answered = true;
  let_port_reconnect(*connection.port, false);
  const ipc::Request request = ipc::parse_request(connection.request);
  if (const auto* refusal = std::get_if<ipc::Refusal>(&request)) {
    connection.unsent = ipc::refuse(*refusal);
  } else if (std::holds_alternative<ipc::Resume>(request)) {
    // The reply goes first, or the program might end before it.
    connection.unsent = ipc::success(uint32_t{0});
    advance(connection);
    const std::lock_guard lock(mutex_);
    connection.port->address.suspends = false;
    resumed_.notify_all();
  } else {
    connection.unsent = handler_(request, connection.socket);
  }
}

}  // namespace hunch::runtime
