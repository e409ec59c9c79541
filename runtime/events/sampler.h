#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace hunch::vm {
class World;
}

namespace hunch::runtime {

// Takes the stack of every thread a thousand times a second, and stops none of them.
//
// A thread in managed code is sent SIGPROF, and walks its own stack from the very instruction that it was at. A thread
// in native code is not, since a signal would end some of its waits. Its managed frames lie still, so the sampler reads
// them from outside, and drops what it read if the thread has moved meanwhile.
class Sampler {
 public:
  static constexpr std::chrono::milliseconds period{1};

  struct Sample {
    uint32_t thread_id;
    bool is_managed;                       // Otherwise it is in native code, or waiting.
    bool is_busy;                          // On a processor, if that was asked.
    std::span<const uintptr_t> addresses;  // For FrameTable::resolve.
  };

  class Sink {
   public:
    virtual ~Sink() = default;

    // On the sampler's thread.
    virtual void take(const Sample& sample) = 0;
    virtual bool asks_who_is_busy() const { return false; }
  };

  explicit Sampler(vm::World& world) : world_(world) {}
  ~Sampler() { stop(); }

  // Sampling goes on while there is a sink. One that is added twice gets each sample once, until it is removed twice.
  // Both wait for a round in which every thread has had time to answer, so even the shortest session sees them all.
  // Native mode.
  void add(Sink& sink);
  void remove(Sink& sink);

  // Ends it for good.
  void stop();

 private:
  void run();
  void wait_for_patient_round(std::unique_lock<std::mutex>& lock);

  vm::World& world_;
  std::mutex control_mutex_;  // Held throughout each public function.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Sink*> sinks_;
  std::thread thread_;
  uint64_t patient_rounds_wanted_ = 0;
  uint64_t patient_rounds_done_ = 0;
  bool is_stopped_ = false;
};

}  // namespace hunch::runtime
