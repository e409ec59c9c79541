#pragma once

#include "vm/failure.h"

namespace hunch::vm {

// A program can tell which assemblies have loaded. A thread that works ahead of it holds one of these, and whatever
// would load another then ends in a provisional failure.
class LoadingBan {
 public:
  LoadingBan() { applies_ = true; }
  LoadingBan(const LoadingBan&) = delete;
  LoadingBan& operator=(const LoadingBan&) = delete;
  ~LoadingBan() { applies_ = false; }

  static void check() {
    if (!applies_) return;
    throw Failure{.kind = FailureKind::InvalidOperation,
                  .message = "This thread cannot load an assembly.",
                  .is_provisional = true};
  }

 private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool applies_ = false;
};

}  // namespace hunch::vm
