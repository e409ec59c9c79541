#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "gc/allocation_buffer.h"
#include "gc/barrier.h"
#include "vm/threads/stack_state.h"
#include "vm/threads/step_cells.h"

namespace hunch::vm {

class RootLink;
class Suspension;
class World;
struct Object;
struct RootFrame;
struct ThreadDetails;

// A native thread that is attached to a world (see ThreadRegistry).
//
// In managed mode it may touch the heap, and a collection waits until it polls, allocates or switches mode. In native
// mode it must not, and collections run without it. Switching is a plain store: the thread that stops the world pays
// for the ordering, with a process-wide memory barrier.
class Thread {
 public:
  static constexpr uint32_t managed_mode = 0;
  static constexpr uint32_t native_mode = 1;

  // The bits of `poll_requested`.
  static constexpr uint32_t stop_request = 1;
  static constexpr uint32_t abort_request = 2;
  static constexpr uint32_t fence_request = 4;  // For good, if the system has no process-wide barrier.
  static constexpr uint32_t debugger_request = 8;

  Thread(World& world, Suspension& suspension, bool has_stack_limits);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

  // Both are safe in a signal handler.
  static Thread& current() { return *current_; }
  static Thread* current_or_null() { return current_; }

  World& world() const { return *world_; }
  ThreadDetails& details() const { return *details_; }

  // For machine code: where current() is from the thread pointer, and where a Thread keeps its world.
  static intptr_t current_offset();
  static size_t world_offset();

  // The functions below are for the thread itself to call. They preserve errno.
  bool is_in_managed_mode() const { return mode.load(std::memory_order_relaxed) == managed_mode; }
  void enter_native_mode() { mode.store(native_mode, std::memory_order_release); }
  void enter_managed_mode() {
    mode.store(managed_mode, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    poll();
  }
  void poll() {
    if (poll_requested.load(std::memory_order_acquire) != 0) [[unlikely]]
      safepoint();
  }

  // Waits while the world is stopped, and returns in managed mode. A thread that has just come back from native mode
  // may be having its stack walked already, so it must get here without changing `stack` or touching a reference.
  void safepoint();

  // Any thread, holding `details().poll_mutex`. Brings `poll_limit` up to date.
  void change_poll_requests(uint32_t added, uint32_t removed);

  // Machine code reads and writes these.
  gc::AllocationBuffer allocation;
  gc::Barrier barrier{};
  std::atomic<uint32_t> poll_requested = 0;
  std::atomic<uint32_t> mode = native_mode;
  // A poll takes its slow path if the stack pointer is below this: `stack_limit`, or the top of memory at a request.
  std::atomic<uintptr_t> poll_limit = 0;
  StackState stack{};
  Object* pending_exception = nullptr;
  void** thread_statics = nullptr;  // The address of each field by its thread-static index, or null.
  uint32_t thread_static_count = 0;
  int32_t last_pinvoke_error = 0;
  uintptr_t stack_low = 0;  // The lowest usable address; the guard pages lie below it.
  uintptr_t stack_high = 0;
  uintptr_t stack_limit = 0;  // Both are 0 unless the world is contained: see stack_limits.h.
  uintptr_t stack_floor = 0;
  std::atomic<int32_t> host_call_depth = 0;  // See abort.h.

  uint32_t id = 0;                   // Environment.CurrentManagedThreadId, and the owner in a lock word.
  RootLink* roots = nullptr;         // See root.h.
  RootFrame* root_frames = nullptr;  // Likewise.

  std::atomic<bool> armed_step_cells[step_cell_count] = {};  // Machine code reads these too.

 private:
  friend class ThreadRegistry;

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Thread* current_ = nullptr;

  World* world_;
  Suspension& suspension_;
  std::unique_ptr<ThreadDetails> details_;
};

// `Thread::current().safepoint()`, for machine code to call.
void safepoint();

// Returns the calling thread's pending exception and clears it.
inline Object* take_pending_exception() { return std::exchange(Thread::current().pending_exception, nullptr); }

// Puts the calling thread in native mode for a while, as around anything that blocks. Does nothing on a thread that is
// in native mode already or is not attached.
class NativeScope {
 public:
  NativeScope() : thread_(Thread::current_or_null()) {
    if (thread_ != nullptr && !thread_->is_in_managed_mode()) thread_ = nullptr;
    if (thread_ != nullptr) thread_->enter_native_mode();
  }
  NativeScope(const NativeScope&) = delete;
  NativeScope& operator=(const NativeScope&) = delete;
  ~NativeScope() {
    if (thread_ != nullptr) thread_->enter_managed_mode();
  }

 private:
  Thread* thread_;
};

// Puts the calling thread, which is attached, in managed mode for a while. Does nothing if it is there already.
class ManagedScope {
 public:
  ManagedScope() : was_native_(!Thread::current().is_in_managed_mode()) {
    if (was_native_) Thread::current().enter_managed_mode();
  }
  ManagedScope(const ManagedScope&) = delete;
  ManagedScope& operator=(const ManagedScope&) = delete;
  ~ManagedScope() {
    if (was_native_) Thread::current().enter_native_mode();
  }

 private:
  bool was_native_;
};

}  // namespace hunch::vm
