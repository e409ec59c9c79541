#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "vm/interop/callbacks.h"
#include "vm/tuning.h"

namespace hunch::vm {

class Type;
struct Object;

// Converts between delegates and C function pointers. The thread is in managed mode.
//
// A delegate's pointer is a thunk that holds it weakly. Machine code is never taken back, so the thunks of dead
// delegates are given to new ones, the longest dead first: a stale pointer is then likely to be reported.
class DelegateThunks {
 public:
  explicit DelegateThunks(World& world) : world_(world) {}

  // The same for as long as the delegate lives. If it wraps a native function, that function.
  const void* pointer_for(Object* delegate);

  // The delegate that `pointer` was made for, or else a new one that calls it.
  Object* delegate_for(const void* pointer, Type* delegate_type);

 private:
  struct Thunk {
    Callback callback;
    const void* code;
  };

  Thunk& take_thunk();
  void sweep();
  Object* find_delegate(const void* pointer);

  World& world_;
  std::mutex mutex_;
  std::deque<Thunk> thunks_;
  std::deque<Thunk*> free_;
  std::unordered_multimap<int32_t, Thunk*> by_delegate_hash_;  // Those not yet known to be free.
  std::unordered_map<const void*, Thunk*> by_code_;
  size_t next_sweep_ = tuning::first_thunk_sweep;
};

}  // namespace hunch::vm
