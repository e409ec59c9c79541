#pragma once

#include <cstddef>

// Lack of native memory is a std::bad_alloc, which becomes an OutOfMemoryException. But some work has no way to fail: a
// collection, unwinding, or making that very exception. It draws on a reserve, which is set aside at start-up and costs
// only addresses until then. Hunch's `operator new` and its arenas turn to it when the system refuses them.
namespace hunch {

// Call before there is any shortage. Later calls do nothing.
void set_aside_memory_reserve();

// While one exists, its thread may use the reserve.
class MemoryReserveScope {
 public:
  MemoryReserveScope();
  MemoryReserveScope(const MemoryReserveScope&) = delete;
  MemoryReserveScope& operator=(const MemoryReserveScope&) = delete;
  ~MemoryReserveScope();
};

// For work that has spent the reserve too, and cannot be undone.
[[noreturn]] void die_for_lack_of_memory();

// Returns zeroed memory, or null outside a MemoryReserveScope or if the reserve is spent.
void* take_from_reserve(size_t size_in_bytes);

// Returns false, and does nothing, if `memory` came from elsewhere.
bool return_to_reserve(void* memory);

}  // namespace hunch
