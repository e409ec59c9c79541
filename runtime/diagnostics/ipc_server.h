#pragma once

#include <poll.h>
#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/diagnostics/ipc_protocol.h"
#include "runtime/diagnostics/socket_file.h"
#include "runtime/hosting/diagnostic_settings.h"

namespace hunch::runtime {

// Serves the diagnostics socket, and the ports of DOTNET_DiagnosticPorts, on one thread.
//
// That thread is not attached to the runtime, takes none of the program's signals, and waits only in `poll`. So neither
// the program nor any client can hold up another client. If it cannot be started, or a socket cannot be made, the
// program runs without.
class IpcServer {
 public:
  // Returns the reply, unless it takes the connection for itself. It must not block.
  using Handler = std::function<std::vector<uint8_t>(const ipc::Request& request, Descriptor& connection)>;

  // Unless `is_urgent` or the settings have ports, the socket appears a moment after this returns.
  IpcServer(const DiagnosticSettings& settings, bool is_urgent, Handler handler);
  IpcServer(const IpcServer&) = delete;
  IpcServer& operator=(const IpcServer&) = delete;
  ~IpcServer() { stop(); }

  // Ends the thread and closes every socket. One thread at a time.
  void stop();

  // Returns once each port that suspends the program has been told to resume it.
  void wait_until_resumed();

  // The same for as long as the process lives, and unlike that of any other.
  static const Guid& cookie();

 private:
  using Clock = std::chrono::steady_clock;

  struct Port {
    DiagnosticPort address;  // The default port has no path.
    SocketFile listener;
    bool has_connection = false;  // These three are for a port that the runtime connects to.
    Clock::time_point next_try{};
    std::chrono::milliseconds pause{};
  };

  struct Connection {
    Port* port;
    Descriptor socket;
    std::vector<uint8_t> request;
    std::vector<uint8_t> unsent;
    bool is_answered = false;
  };

  void open_listeners();
  void run();
  bool serve_once();
  int connect_to_ports();
  void accept_from(Port& port);
  bool advance(Connection& connection);
  void answer(Connection& connection);
  static void let_port_reconnect(Port& port, bool has_failed);

  const DiagnosticSettings& settings_;
  const Handler handler_;
  std::list<Port> ports_;
  std::list<Connection> connections_;
  std::vector<pollfd> watched_;
  Descriptor stop_event_;
  bool has_opened_listeners_ = false;
  std::optional<pthread_t> thread_;
  std::mutex mutex_;  // For which ports suspend.
  std::condition_variable resumed_;
};

}  // namespace hunch::runtime
