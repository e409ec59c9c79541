#pragma once

#include "vm/failure.h"
#include "vm/threads/thread.h"

namespace hunch::vm {

// Some loading runs the program's code: a load context's resolvers, a dynamic method's scope. The inliner and the
// background compiler must not, so they hold one of these, and such loading then ends in a provisional failure.
class ManagedCodeBan {
 public:
  ManagedCodeBan() { ++count_; }
  ManagedCodeBan(const ManagedCodeBan&) = delete;
  ManagedCodeBan& operator=(const ManagedCodeBan&) = delete;
  ~ManagedCodeBan() { --count_; }

  static bool applies() { return count_ != 0 || Thread::current_or_null() == nullptr; }

  static void check() {
    if (!applies()) return;
    throw Failure{.kind = FailureKind::InvalidOperation,
                  .message = "This thread cannot run managed code.",
                  .is_provisional = true};
  }

 private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local uint32_t count_ = 0;
};

}  // namespace hunch::vm
