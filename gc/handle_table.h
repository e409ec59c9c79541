#pragma once

#include <deque>

#include "gc/heap.h"

namespace hunch::gc {

// Every handle, at an address that never changes. Not thread-safe.
class HandleTable {
 public:
  Handle* add(const Handle& value) {
    if (free_ == nullptr) return &handles_.emplace_back(value);
    Handle* handle = free_;
    free_ = static_cast<Handle*>(handle->dependent);
    *handle = value;
    return handle;
  }

  void remove(Handle* handle) {
    if (handle->kind == HandleKind::Free) return;  // A program can free a copy of a GCHandle that it has freed.
    *handle = {nullptr, free_, HandleKind::Free};
    free_ = handle;
  }

  template <typename Visit>
  void for_each(Visit&& visit) {
    for (Handle& handle : handles_) {
      if (handle.kind != HandleKind::Free) visit(handle);
    }
  }

 private:
  std::deque<Handle> handles_;
  Handle* free_ = nullptr;  // Linked through `dependent`.
};

}  // namespace hunch::gc
