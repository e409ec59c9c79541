#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>

#include "base/os_signal_claim.h"
#include "vm/services/system_shim.h"
#include "vm/threads/abort_request.h"

namespace hunch::vm {

class World;

// What a world has when it runs scripts for a host, and so must neither end the process nor outlast its welcome. Its
// threads can be aborted (abort.h), their stacks have limits (stack_limits.h), and unhandled exceptions are only
// logged.
class Containment {
 public:
  static constexpr uint32_t all_threads = 0;

  explicit Containment(World& world) : world_(world) {}
  ~Containment() { stop_watching(); }

  // Aborts the call that the host has made on that thread, if there is one. Does not wait. Any thread, in either mode.
  void interrupt(uint32_t thread_id);

  // From that time on, the calling thread's calls from the host time out. It is in one.
  void set_deadline(AbortState::Time time);

  // Has the blocked system calls of aborted threads end. Any thread, in either mode.
  void notice_aborts();

  // Aborts every thread, waits for the world's own to end, and detaches the host's. Then it releases what SafeHandles
  // hold. The caller has no managed frames, and is left unattached.
  //
  // Returns false if some thread stays in native code for a second. The world must then be kept, since that thread will
  // come back to it, though only to unwind. A later call does not wait.
  bool shut_down();

  SystemShim& system_shim() { return system_shim_; }

 private:
  void start_watching();
  void watch();
  void time_out_calls();
  void stop_watching();
  bool cancel_system_waits();
  bool wait_for_other_threads(std::chrono::milliseconds patience);
  void run_critical_finalizers();

  World& world_;
  SystemShim system_shim_;
  std::once_flag signal_claimed_;
  std::optional<os::SignalClaim> cancellation_signal_;
  bool has_begun_shutdown_ = false;
  bool is_shut_down_ = false;

  // An interrupted thread may not have reached its system call yet, so a watcher keeps at it. It also minds
  // the deadlines.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread watcher_;
  AbortState::Time next_deadline_ = AbortState::Time::max();
  bool has_interruptions_ = false;
  bool is_stopping_ = false;
};

}  // namespace hunch::vm
