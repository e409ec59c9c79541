#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "vm/profile/method_state.h"

namespace hunch::vm {
class World;
}

namespace hunch::runtime {

struct CompileRequest {
  vm::MethodState* state;
  vm::LoopEntry* loop;  // Null for the whole method.
};

// Serves requests on a thread of its own, hottest first. The thread starts with the first request.
class CompileQueue {
 public:
  CompileQueue(vm::World& world, std::function<void(const CompileRequest&)> serve)
      : world_(world), serve_(std::move(serve)) {}
  CompileQueue(const CompileQueue&) = delete;
  CompileQueue& operator=(const CompileQueue&) = delete;
  ~CompileQueue() { stop(); }

  // Returns false if the system has no thread to spare.
  bool push(const CompileRequest& request);
  // Drops the requests for methods of dead contexts.
  void drop_dead();

  // Waits for the request being served, and drops the rest and all later ones.
  void stop();

 private:
  bool wait_for_request();
  std::optional<CompileRequest> take();
  void serve_hottest();
  void run();

  vm::World& world_;
  std::function<void(const CompileRequest&)> serve_;
  std::mutex mutex_;
  std::condition_variable has_news_;
  std::vector<CompileRequest> requests_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace hunch::runtime
