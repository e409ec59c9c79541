#pragma once

#include <memory>
#include <span>
#include <utility>

#include "vm/code/code.h"
#include "vm/code/side_exit.h"
#include "vm/frames/tail_calls.h"

// What a compilation hands to the VM: machine code, and the records that go with it.
namespace hunch::vm {

struct HierarchyFact;

// Zeroed memory that lasts as long as a method does. Destructors never run.
class MethodMemory {
 public:
  explicit MethodMemory(const Method* method) : method_(method) {}

  template <typename T, typename... Args>
  T* make(Args&&... args) const {
    return new (allocate(sizeof(T), alignof(T))) T{std::forward<Args>(args)...};
  }

  template <typename T>
  std::span<T> array(size_t count) const {
    return {static_cast<T*>(allocate(sizeof(T[1]) * count, alignof(T))), count};
  }

  template <typename Range, typename T = typename Range::value_type>
  std::span<T> copy(const Range& range) const {
    if (range.empty()) return {};
    const std::span<T> items = array<T>(range.size());
    std::uninitialized_copy(range.begin(), range.end(), items.begin());
    return items;
  }

 private:
  void* allocate(size_t size_in_bytes, size_t alignment) const;

  const Method* method_;
};

// Copies `bytes` to executable memory that lasts as long as `method`, and sets where `code` lies.
void install_code(const Method* method, std::span<const uint8_t> bytes, Code* code);

// Has the patch applied to installed code once the fact fails, which may be now.
void watch_fact(HierarchyFact* fact, const Code& code, CodePatch patch);

}  // namespace hunch::vm
