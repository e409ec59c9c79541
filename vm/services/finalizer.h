#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace hunch::vm {

class Method;
class Type;
class World;

// Runs the finalizers of dead objects, on a thread that starts when there first is one.
class Finalizer {
 public:
  explicit Finalizer(World& world) : world_(world) {}

  // The override of Object.Finalize that `type` has.
  Method* method_of(Type* type);

  // Objects are waiting to be finalized.
  void wake();

  // Has the thread call `job`, in native mode. Any thread, under any lock.
  void post(std::function<void()> job);

  // Blocks until those waiting now have been. Returns at once on the finalizer thread.
  void wait_until_idle();

  // Ends the thread, once it has finished its round.
  void stop();
  void ask_to_stop();  // Does not wait.

 private:
  void run();
  void run_jobs();
  bool wait_for_work(uint64_t& round);

  World& world_;
  std::atomic<Method*> finalize_ = nullptr;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread thread_;
  std::vector<std::function<void()>> jobs_;
  uint64_t requested_round_ = 0;
  uint64_t finished_round_ = 0;
  bool is_stopping_ = false;
};

}  // namespace hunch::vm
