#pragma once

// The host's handles. Each is a number: a kind, the index of a slot, and a stamp that the process has not used before.
// The slot holds the same number while the handle is good, so a stale or invented one is told apart with one compare,
// even after the slot has been reused or the runtime has been replaced.

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/function_ref.h"
#include "gc/heap.h"
#include "vm/objects/object.h"

namespace hunch::runtime::api {

using Handle = uintptr_t;

// No kind is 0 or 8, so an aligned pointer is never taken for a handle.
enum class HandleKind : uint8_t {
  Runtime = 1,
  Context,
  Assembly,
  Type,
  Method,
  Field,
  Property,
  Object = 9,
  Pin,
  Weak
};

inline HandleKind kind_of(Handle handle) { return static_cast<HandleKind>(handle & 15); }

// For messages: "a type".
const char* name_of(HandleKind kind);

// A new handle that names no slot.
Handle new_stamp(HandleKind kind);

// Any thread may use it, in managed mode. Looking up takes no lock.
class HandleTable {
 public:
  struct Entry {
    vm::Object* object = nullptr;
    void* record = nullptr;
  };

  explicit HandleTable(gc::Heap& heap) : heap_(heap) {}
  HandleTable(const HandleTable&) = delete;
  HandleTable& operator=(const HandleTable&) = delete;
  ~HandleTable();

  Handle add(HandleKind kind, Entry entry, gc::HandleKind strength);

  // These return false for a stale handle.
  bool remove(Handle handle);
  bool find(Handle handle, Entry& entry) const;

  // Memory that the host may point into while the handle is good. It is made at the first request, and not under a
  // lock.
  const void* description(Handle handle, FunctionRef<std::shared_ptr<const void>()> make);

 private:
  struct Slot {
    std::atomic<Handle> handle = 0;
    std::atomic<void*> record = nullptr;
    gc::Handle* root = nullptr;  // It stays with the slot, so a reader that loses a race reads no freed memory.
    std::shared_ptr<const void> description;
  };

  static constexpr size_t slots_per_chunk = 1024;
  static constexpr size_t max_chunks = 1 << 16;

  Slot* slot_of(Handle handle) const;
  size_t take_index();

  gc::Heap& heap_;
  std::mutex mutex_;
  // Not initialised, so only the pages in use are touched.
  const std::unique_ptr<Slot*[]> chunks_ = std::make_unique_for_overwrite<Slot*[]>(max_chunks);
  std::atomic<size_t> slot_count_ = 0;
  std::vector<uint32_t> spare_indexes_;
};

}  // namespace hunch::runtime::api
