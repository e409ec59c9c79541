#pragma once

#include <array>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "runtime/tiering/idle_meter.h"
#include "runtime/tiering/tier_machine.h"

namespace hunch::vm {
class World;
}

namespace hunch::runtime {

// In the order in which they are served. The last waits for an idle core, unless its method is very hot.
enum class Job : uint8_t { Probes, Tier1, Portable };

// Serves requests on a thread of its own, hottest first. The thread starts with the first request.
class CompileQueue {
 public:
  CompileQueue(vm::World& world, std::function<void(Job, TierSubject)> serve)
      : world_(world), serve_(std::move(serve)) {}
  CompileQueue(const CompileQueue&) = delete;
  CompileQueue& operator=(const CompileQueue&) = delete;
  ~CompileQueue() { stop(); }

  // Returns false if the system has no thread to spare.
  bool push(Job job, TierSubject subject);
  // Whether a request for tier 1 is waiting, and so more will soon be served.
  bool has_backlog();
  // Drops the requests for methods of dead contexts.
  void drop_dead();

  // Waits for the request being served, and drops the rest and all later ones.
  void stop();

 private:
  std::vector<TierSubject>& requests_for(Job job) { return requests_[static_cast<size_t>(job)]; }
  std::optional<Job> wait_for_job(IdleMeter& idle);
  std::optional<TierSubject> take(Job job);
  void serve_hottest(Job job);
  void run();

  vm::World& world_;
  std::function<void(Job, TierSubject)> serve_;
  std::mutex mutex_;
  std::condition_variable has_news_;
  std::array<std::vector<TierSubject>, 3> requests_;
  std::array<size_t, 3> picked_{};  // How many at the front of each are known to be the hottest.
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace hunch::runtime
