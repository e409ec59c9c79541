#include "runtime/debugger/debug_server.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "runtime/debugger/debugger.h"
#include "runtime/debugger/session.h"
#include "runtime/diagnostics/ipc_protocol.h"
#include "vm/failure.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/threads/signal_stack.h"

namespace hunch::runtime::debugger {
namespace {

// The socket's file is the owner's alone, but a diagnostic port may lead anywhere.
bool is_from_owner(const Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == geteuid() || peer.uid == 0);
}

}  // namespace

DebugServer::DebugServer(vm::World& world, std::function<void()> review_code)
    : world_(world), review_code_(std::move(review_code)) {}

DebugServer::~DebugServer() { close(); }

void DebugServer::hang_up() {
  if (socket_) shutdown(socket_.number(), SHUT_RDWR);
}

void DebugServer::allow_attaching(bool is_allowed) {
  const std::lock_guard lock(mutex_);
  allows_attaching_ = is_allowed;
  if (!is_allowed) hang_up();
}

std::vector<uint8_t> DebugServer::accept(Descriptor& connection) try {
  const std::lock_guard lock(mutex_);
  if (!allows_attaching_ || is_closed_ || !is_from_owner(connection)) return ipc::refuse(ipc::Refusal::NotSupported);
  if (socket_) return ipc::refuse(ipc::Refusal::Failed);
  const std::vector<uint8_t> reply = ipc::success(uint32_t{0});
  send(connection.number(), reply.data(), reply.size(), MSG_NOSIGNAL);
  start(std::move(connection), false);
  return {};
} catch (const std::system_error&) {
  return {};  // With no thread to serve it, the connection just ends.
}

void DebugServer::wait_for_launcher(int socket) {
  if (fcntl(socket, F_SETFD, FD_CLOEXEC) != 0)
    vm::fail(vm::FailureKind::Argument, "--debugger-socket names no open descriptor");
  const vm::NativeScope blocking;
  std::unique_lock lock(mutex_);
  start(Descriptor::from([&] { return socket; }), true);
  changed_.wait(lock, [&] { return is_configured_ || !socket_; });
}

void DebugServer::start(Descriptor socket, bool is_launched) {
  if (!debugger_) debugger_ = std::make_unique<Debugger>(world_, review_code_);
  if (thread_.joinable()) thread_.join();
  fcntl(socket.number(), F_SETFL, 0);
  thread_ = std::thread([this, is_launched] { serve(is_launched); });
  socket_ = std::move(socket);
}

void DebugServer::serve(bool is_launched) {
  std::unique_lock lock(mutex_);
  const int socket = socket_.number();
  lock.unlock();
  pthread_setname_np(pthread_self(), "Debugger");
  vm::unblock_runtime_signals();
  world_.threads->attach_own();
  const vm::ManagedCodeBan runs_nothing;
  const bool has_disconnected = serve_session(*debugger_, socket, [this] {
    const std::lock_guard held(mutex_);
    is_configured_ = true;
    changed_.notify_all();
  });
  world_.threads->detach();
  lock.lock();
  // Nobody is left to see a program whose adapter has been killed.
  if (is_launched && !has_disconnected && !is_closed_) kill(getpid(), SIGKILL);
  socket_ = {};
  changed_.notify_all();
}

void DebugServer::close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  hang_up();
  std::thread thread = std::move(thread_);
  lock.unlock();
  if (thread.joinable()) thread.join();
}

}  // namespace hunch::runtime::debugger
