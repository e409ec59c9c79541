#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// All that the collector needs from the VM: the shape of objects, the roots, and a way to stop the threads.
namespace hunch {
class Arena;
}

namespace hunch::gc {

// Which words of a block of fields hold references. A zeroed map is empty.
class ReferenceMap {
 public:
  ReferenceMap() = default;

  // `offsets_in_bytes` are multiples of 8, ascending and distinct. A map too long for one word goes into `arena`.
  ReferenceMap(std::span<const uint32_t> offsets_in_bytes, Arena& arena);

  // The map of a block that is one reference, such as an element of `object[]`.
  static constexpr ReferenceMap single_reference() { return ReferenceMap(0b11); }

  bool empty() const { return word_ == 0; }

  // Calls `visit` with the offset in bytes of each reference, in ascending order.
  template <typename Visit>
  [[gnu::always_inline]] void for_each_offset(Visit&& visit) const {
    if (word_ & 1) [[likely]] {
      for (uint64_t bits = word_ >> 1; bits != 0; bits &= bits - 1) visit(size_t{8} * __builtin_ctzll(bits));
    } else if (word_ != 0) {
      const auto* list = reinterpret_cast<const uint32_t*>(word_);
      for (const uint32_t offset : std::span(list + 1, list[0])) visit(size_t{offset});
    }
  }

 private:
  explicit constexpr ReferenceMap(uint64_t word) : word_(word) {}

  // Odd: bit i + 1 stands for word i. Even: the address of a count, which that many offsets follow.
  uint64_t word_ = 0;
};

// The first 32 bytes of every type record. The first two fields are those of CoreLib's MethodTable.
struct TypeLayout {
  static constexpr uint32_t has_components = 0x80000000;
  static constexpr uint32_t component_size_mask = 0xFFFF;
  static constexpr uint32_t lies_in_annex = 0x00200000;    // This record does, so each instance reaches that annex.
  static constexpr uint32_t holds_addresses = 0x08000000;  // Any word of an instance may point into an annex.

  uint32_t flags;
  uint32_t base_size;  // Header and type pointer included. At least 16.
  uint64_t unused_by_collector[2];
  // For an array, the map of one element; elements start `base_size - 8` bytes past the type pointer.
  // For any other type, the map of its fields, which start 8 bytes past the type pointer.
  ReferenceMap references;
};

// An object starts with a header word, then the pointer to its type, which is where references point. An object with
// components has their 32-bit count next. The header is the VM's, but for the one bit below.
inline constexpr size_t header_size = 8;

// In the header's first 32 bits: drop the object, without finalizing it, when it dies.
inline constexpr uint32_t finalizer_suppressed_bit = 1;

// Gathers the roots that the VM reports. Each `slot` is the address of a pointer-sized location, which the collector
// updates before the threads resume. A slot may be reported twice, and what it holds may lie outside the heap.
class RootVisitor {
 public:
  struct Root {
    uintptr_t* slot;
    uintptr_t value;
  };

  RootVisitor(uintptr_t start, size_t size_in_bytes) : start_(start), size_(size_in_bytes) {}

  // The slot holds null or a reference.
  void visit_reference(void* slot) { add(references, slot); }

  // The slot holds any address. If that is inside an object or just past its end, the object lives.
  void visit_interior(void* slot) { add(interiors, slot); }

  // Like `visit_interior`, and the object does not move.
  void visit_pinned(void* slot) { add(pins, slot); }

  // An address that is not in the heap, but may be in an annex.
  void visit_address(const void* address) {
    if (traces_annexes) outside.push_back(reinterpret_cast<uintptr_t>(address));
  }

  void visit_fields(void* fields, ReferenceMap map) {
    map.for_each_offset([&](size_t offset) { visit_reference(static_cast<char*>(fields) + offset); });
  }

  std::vector<Root> references;
  std::vector<Root> interiors;
  std::vector<Root> pins;

  // Whether the collector asks each annex that it reaches for its roots. If not, the VM reports those of them all.
  bool traces_annexes = false;
  std::vector<uintptr_t> outside;  // If it does: the values that lie out of range.

 private:
  void add(std::vector<Root>& roots, void* slot) {
    const uintptr_t value = *static_cast<uintptr_t*>(slot);
    if (value - start_ < size_) {
      roots.push_back({static_cast<uintptr_t*>(slot), value});
    } else if (traces_annexes && value != 0) {
      outside.push_back(value);
    }
  }

  uintptr_t start_;  // Only the range being collected is of interest.
  size_t size_;
};

// Memory outside the heap that a major collection treats as one object: it is reached through any reference, byref or
// type pointer into it, and its own roots count only then. Weak handles to what is in it are cleared if it is not.
// The VM lists its memory in the AnnexTable, and frees it.
class Annex {
 public:
  virtual ~Annex() = default;

  virtual void visit_roots(RootVisitor& /*visitor*/) {}

  std::atomic<uint32_t> holds = 0;  // While there are any, it is a root itself.
  bool is_reached = true;           // By the last major collection.
};

struct Barrier;

// The VM, as the collector sees it.
class Mutator {
 public:
  virtual ~Mutator() = default;

  // Stops every other thread where its roots are known. If another thread is already doing so, the caller is stopped
  // first, like any other.
  virtual void stop_threads() = 0;
  virtual void resume_threads() = 0;

  // Called with the threads stopped, maybe more than once in a pause.
  virtual void visit_roots(RootVisitor& visitor) = 0;

  // Called with the threads stopped. Each must use this barrier from now on.
  virtual void barrier_changed(const Barrier& /*barrier*/) {}

  // Called from the heap's own thread. Some thread should soon call `Heap::collect_if_due`, even if none allocates.
  virtual void collection_became_due() {}

  // Called with the threads stopped, after a major collection. The roots of an annex that it did not reach dangle.
  virtual void annexes_were_traced() {}

  // Called with the threads running again, after a collection that found objects to finalize.
  virtual void finalizers_became_ready() = 0;
};

}  // namespace hunch::gc
