#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "runtime/tiering/tier_machine.h"

namespace hunch::vm {
class World;
}

namespace hunch::runtime {

// Serves requests on a thread of its own, hottest first. The thread starts with the first request.
class CompileQueue {
 public:
  CompileQueue(vm::World& world, std::function<void(TierSubject)> serve) : world_(world), serve_(std::move(serve)) {}
  CompileQueue(const CompileQueue&) = delete;
  CompileQueue& operator=(const CompileQueue&) = delete;
  ~CompileQueue() { stop(); }

  // Returns false if the system has no thread to spare.
  bool push(TierSubject request);
  // Drops the requests for methods of dead contexts.
  void drop_dead();

  // Waits for the request being served, and drops the rest and all later ones.
  void stop();

 private:
  bool wait_for_request();
  std::optional<TierSubject> take();
  void serve_hottest();
  void run();

  vm::World& world_;
  std::function<void(TierSubject)> serve_;
  std::mutex mutex_;
  std::condition_variable has_news_;
  std::vector<TierSubject> requests_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace hunch::runtime
