#pragma once

#include <unistd.h>

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <vector>

#include "base/os_stack.h"
#include "gc/handle.h"
#include "vm/threads/abort_request.h"
#include "vm/threads/compilation_totals.h"
#include "vm/threads/thread.h"

namespace hunch::vm {

class ManagedThread;
class ThreadStatics;

// The state of an attached thread that machine code never sees. Only the thread itself uses it, or a collection,
// except where it says otherwise.
struct ThreadDetails {
  // The levels of a lock's recursion that do not fit in its lock word.
  struct DeepLock {
    gc::Handle* object;
    uint32_t extra_levels;
  };

  // One that an exception entered: see in_flight.h.
  struct RunningFinally {
    uintptr_t frame_pointer;
    uint16_t region;
  };

  // When tracing last reported what the thread allocates.
  struct AllocationTick {
    uint64_t session_count;
    uint64_t allocated_bytes;
  };

  std::shared_ptr<ManagedThread> identity;
  std::shared_ptr<ThreadStatics> statics;
  bool has_stack_limits = false;
  std::optional<os::SpareStack> spare_stack;
  std::minstd_rand hash_codes;
  std::vector<DeepLock> deep_locks;
  std::vector<RunningFinally> running_finallys;
  std::vector<uint64_t> tail_call_parcel;
  std::array<uint8_t, 16> activity_id{};  // EventSource.CurrentThreadActivityId.
  AllocationTick last_allocation_tick{};
  CompilationTotals compiled;
  const Method* compiling = nullptr;  // For the report of a crash.
  uint32_t exceptions_being_created = 0;
  uint32_t exceptions_being_dispatched = 0;
  bool next_throw_is_foreign = false;  // ExceptionDispatchInfo is about to throw.

  // Other threads use these too.
  const pthread_t native_thread = pthread_self();
  const pid_t native_id = gettid();
  Thread** current_slot = nullptr;  // The thread's own copy of Thread::current_.
  bool is_guest = false;            // It stays attached until it exits, or until the world sends it away.
  bool is_started = false;          // By Thread.Start, so it is neither a guest nor one of the runtime's.
  std::mutex poll_mutex;            // Nothing else is locked under it.
  AbortState abort;
  std::atomic<bool> is_on_foreign_stack = false;
  std::atomic<bool> is_in_system_wait = false;  // See SystemShim.
};

}  // namespace hunch::vm
