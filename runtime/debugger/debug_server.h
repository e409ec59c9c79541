#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "runtime/cache_folder/descriptor.h"

namespace hunch::vm {
class World;
}

namespace hunch::runtime::debugger {

class Debugger;

// Lets one editor at a time debug a runtime, on a thread of its own. It makes nothing until one comes.
class DebugServer {
 public:
  DebugServer(vm::World& world, std::function<void()> review_code);
  DebugServer(const DebugServer&) = delete;
  DebugServer& operator=(const DebugServer&) = delete;
  ~DebugServer();

  // Any thread. Forbidding it also ends a session that is under way.
  void allow_attaching(bool is_allowed);

  // For a connection to the diagnostics socket. Takes it, or else returns the refusal to send.
  std::vector<uint8_t> accept(Descriptor& connection);

  // For the adapter that has started this process. Returns once the editor has set its breakpoints.
  void wait_for_launcher(int socket);

  // Ends the session, lets the program run on, and accepts no more. The thread is in native mode, or is not attached.
  void close();

 private:
  void start(Descriptor socket, bool is_launched);
  void serve(bool is_launched);
  void hang_up();

  vm::World& world_;
  const std::function<void()> review_code_;
  std::unique_ptr<Debugger> debugger_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool allows_attaching_ = false;
  bool is_closed_ = false;
  bool is_configured_ = false;
  Descriptor socket_;  // Of the session.
  std::thread thread_;
};

}  // namespace hunch::runtime::debugger
