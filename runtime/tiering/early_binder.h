#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <span>
#include <thread>
#include <vector>

#include "runtime/image/image_stack.h"

namespace hunch::runtime {

// Binds saved code on a thread of its own, in the order in which an earlier run first called it, so that this run's
// first calls find it ready. It runs none of the program and loads no assembly, so the program cannot tell.
class EarlyBinder {
 public:
  using StateOf = std::function<vm::MethodState&(vm::Method*)>;

  // Does nothing if the system has no thread to spare.
  EarlyBinder(vm::World& world, const ImageStack& images, std::span<const uint32_t> first_calls, StateOf state_of);
  EarlyBinder(const EarlyBinder&) = delete;
  EarlyBinder& operator=(const EarlyBinder&) = delete;
  ~EarlyBinder() { stop(); }

  void stop();
  size_t bound_count() const { return bound_count_; }

 private:
  // Calls are indexes into `first_calls_`.
  using Calls = std::vector<uint32_t>;

  void run();
  void bind_all();
  void bind(uint32_t call);
  void release_waiting();

  vm::World& world_;
  const ImageStack& images_;
  const std::span<const uint32_t> first_calls_;
  const StateOf state_of_;
  std::map<std::pair<LoadedImage*, AssemblyId>, Calls> waiting_;  // For that assembly to load.
  Calls released_;                                                // The earliest last.
  std::atomic<size_t> bound_count_ = 0;
  std::atomic<bool> is_stopped_ = false;
  std::thread thread_;
};

}  // namespace hunch::runtime
