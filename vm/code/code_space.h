#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "vm/code/code.h"
#include "vm/code/code_views.h"
#include "vm/code/reusable_code.h"

namespace hunch::vm {

class LoadContext;

// The memory that holds machine code. It is mapped twice, once to write and once to run. Its first part is only
// appended to and patched, and its second part is for collectible contexts.
class CodeSpace {
 public:
  CodeSpace();
  CodeSpace(const CodeSpace&) = delete;
  CodeSpace& operator=(const CodeSpace&) = delete;

  // Copies in position-independent code and returns its address. `code` is null for stubs, which have no managed frame.
  // It is freed with `owner`, if there is one.
  const uint8_t* add(std::span<const uint8_t> bytes, size_t alignment, Code* code, LoadContext* owner = nullptr);

  // Other threads may go on with the old instruction until `publish_patches`. That needs
  // os::synchronize_all_processors.
  void patch(const uint8_t* start, CodePatch patch) const;
  static void publish_patches();
  // Unless `next` is on the same huge page, stops that of `place` from counting twice as resident.
  void finish_patching(const uint8_t* place, const uint8_t* next) const;

  // The body that holds `address`, or null. Takes no lock, and is safe in a signal handler.
  const Code* find(uintptr_t address) const;

  // All that there are. The caller postpones unloading.
  std::vector<const Code*> bodies();

  size_t used_bytes() const { return used_; }

 private:
  struct Body {
    uintptr_t start;
    const Code* code;
  };

  static constexpr size_t least_alignment = 16;

  size_t append(size_t size_in_bytes, size_t alignment, Code* code);
  size_t lend(size_t size_in_bytes, Code* code, LoadContext& owner);

  std::mutex mutex_;
  const size_t capacity_;  // Of the first part.
  std::atomic<size_t> used_ = 0;
  os::Reservation bodies_;  // By address.
  std::atomic<size_t> body_count_ = 0;
  ReusableCode reusable_;
  CodeViews views_;
};

}  // namespace hunch::vm
