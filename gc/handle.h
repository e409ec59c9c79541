#pragma once

#include <atomic>
#include <cstdint>

namespace hunch::gc {

// The first four values are those of CoreLib's GCHandleType.
enum class HandleKind : uint8_t {
  Weak,          // Cleared before its target is finalized.
  WeakTracking,  // Cleared once its target can no longer be resurrected.
  Strong,
  Pinned,
  Dependent,  // Like WeakTracking, and `dependent` lives as long as `target` does.
  Free,
};

// A root at a fixed address. Its fields are read directly, and null may be stored directly.
struct Handle {
  // Handles lie in aligned chunks, whose first byte does for them what a card does for fields.
  static constexpr uintptr_t chunk_size = 4096;

  void set_target(void* object) {
    std::atomic_ref(target).store(object, std::memory_order_release);
    record_store();
  }

  // Call after storing an object in either field by other means.
  void record_store() {
    bool& is_dirty = *reinterpret_cast<bool*>(reinterpret_cast<uintptr_t>(this) & ~(chunk_size - 1));
    std::atomic_ref(is_dirty).store(true, std::memory_order_relaxed);
  }

  void* target;
  void* dependent;
  HandleKind kind;
};

}  // namespace hunch::gc
