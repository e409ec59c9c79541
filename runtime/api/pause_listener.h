#pragma once

#include <mutex>

#include "gc/reports.h"
#include "runtime/include/hunch.h"

namespace hunch::runtime::api {

// Passes the heap's pauses on to the host's function, if it has given one.
class PauseListener final : public gc::PauseObserver {
 public:
  // Once this returns, no call to the former function is under way.
  void set(HunchPauseListener function, void* data);

  void pause_ended(const gc::CollectionRecord& record) override;

 private:
  std::mutex mutex_;  // Held while the function runs.
  HunchPauseListener function_ = nullptr;
  void* data_ = nullptr;
};

}  // namespace hunch::runtime::api
