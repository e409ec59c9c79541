#pragma once

#include <atomic>

#include "gc/contract.h"

namespace hunch::vm {

class Field;
struct Object;

// A block at a fixed address whose references are roots.
struct StaticRoot {
  const StaticRoot* next;
  uint8_t* address;
  gc::ReferenceMap references;
  const Field* field;  // Null if the block is the runtime's own.
};

// A list that only grows, so that a collection can read it while a thread in native mode adds to it.
class StaticRoots {
 public:
  void add(StaticRoot* root) {
    root->next = newest_.load();
    while (!newest_.compare_exchange_weak(root->next, root)) {
    }
  }

  // Calls `visit` with the address of each reference, null or not, and its StaticRoot.
  template <typename Visit>
  void for_each_reference(Visit&& visit) const {
    for (const StaticRoot* root = newest_.load(std::memory_order_acquire); root != nullptr; root = root->next) {
      root->references.for_each_offset(
          [&](size_t offset) { visit(reinterpret_cast<Object**>(root->address + offset), *root); });
    }
  }

 private:
  std::atomic<const StaticRoot*> newest_ = nullptr;
};

}  // namespace hunch::vm
