#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "base/function_ref.h"

namespace hunch::vm {

class LoadContext;

// What must happen before each collectible context is freed: see LoadContext::on_unload.
class UnloadCleanups {
 public:
  struct Cleanup {
    const LoadContext* context;
    const LoadContext* holder;
    std::function<void()> run;
  };

  void add(Cleanup cleanup);

  // Runs those of the contexts that are being freed, except where the holder is too.
  void run_due(FunctionRef<bool(const LoadContext&)> is_being_freed);

 private:
  std::mutex mutex_;
  std::deque<Cleanup> cleanups_;
};

}  // namespace hunch::vm
