#pragma once

#include <array>
#include <memory>
#include <random>
#include <vector>

#include "vm/code/compilation_totals.h"
#include "vm/threads/managed_thread.h"
#include "vm/threads/signal_stack.h"
#include "vm/threads/thread.h"
#include "vm/threads/thread_statics.h"

namespace hunch::vm {

// The state of an attached thread that machine code never sees. Only the thread itself uses it, or a collection.
struct ThreadDetails {
  // The levels of a lock's recursion that do not fit in its lock word.
  struct DeepLock {
    gc::Handle* object;
    uint32_t extra_levels;
  };

  std::shared_ptr<ManagedThread> identity;
  ThreadStatics statics;
  SignalStack signal_stack;
  std::minstd_rand hash_codes;
  std::vector<DeepLock> deep_locks;
  std::vector<uint64_t> tail_call_parcel;
  std::array<uint8_t, 16> activity_id{};  // EventSource.CurrentThreadActivityId.
  CompilationTotals compiled;
  uint32_t exceptions_being_created = 0;
  bool next_throw_is_foreign = false;  // ExceptionDispatchInfo is about to throw.
};

}  // namespace hunch::vm
