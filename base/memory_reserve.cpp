#include "base/memory_reserve.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>

#include "base/crash.h"
#include "base/os_limits.h"
#include "base/os_memory.h"
#include "base/sanitizers.h"

namespace hunch {
namespace {

// Enough for the roots and the mark stack of a heap of some gigabytes.
constexpr size_t usual_size = 128 << 20;
constexpr size_t share_of_limit = 32;

// Blocks are powers of two, and are neither split nor joined: the same few vectors come back at each collection.
struct alignas(std::max_align_t) Block {
  Block* next_free;
  size_t size_class;
};

constinit std::mutex mutex;
constinit std::atomic<uintptr_t> start = 0;
constinit std::atomic<size_t> size = 0;
constinit size_t used = 0;
constinit Block* free_blocks[64] = {};

[[gnu::tls_model("initial-exec")]] constinit thread_local uint32_t open_scopes = 0;

[[gnu::noinline]] void free_block(void* memory) {
  Block* block = static_cast<Block*>(memory) - 1;
  const std::lock_guard lock(mutex);
  block->next_free = free_blocks[block->size_class];
  free_blocks[block->size_class] = block;
}

}  // namespace

void set_aside_memory_reserve() {
  const std::lock_guard lock(mutex);
  if (start != 0) return;
  const size_t wanted = std::min(usual_size, os::mapping_limit() / share_of_limit);
  start = reinterpret_cast<uintptr_t>(os::map(wanted));
  if (start != 0) size = wanted;
}

MemoryReserveScope::MemoryReserveScope() { ++open_scopes; }
MemoryReserveScope::~MemoryReserveScope() { --open_scopes; }

void die_for_lack_of_memory() {
  print_raw("Fatal error. The system has no memory left for a collection or an exception that is under way.\n");
  abort_as_explained();
}

void* take_from_reserve(size_t size_in_bytes) {
  if (open_scopes == 0 || size_in_bytes >= size) return nullptr;
  const size_t size_class = std::bit_width(std::max(size_in_bytes, sizeof(Block)) - 1);
  const std::lock_guard lock(mutex);
  if (Block* block = free_blocks[size_class]) {
    free_blocks[size_class] = block->next_free;
    return std::memset(block + 1, 0, size_in_bytes);
  }
  const size_t block_size = sizeof(Block) + (size_t{1} << size_class);
  if (used + block_size > size) return nullptr;
  auto* block = new (reinterpret_cast<void*>(start + used)) Block{nullptr, size_class};
  used += block_size;
  return block + 1;
}

bool return_to_reserve(void* memory) {
  const size_t known_size = size.load(std::memory_order_acquire);
  if (reinterpret_cast<uintptr_t>(memory) - start.load(std::memory_order_relaxed) >= known_size) [[likely]]
    return false;
  free_block(memory);
  return true;
}

}  // namespace hunch

// A sanitizer needs its own. Otherwise these replace mimalloc's, which abort when memory runs out.
#if !defined(HUNCH_SANITIZES_ADDRESSES) && !defined(HUNCH_SANITIZES_THREADS)

void* operator new(size_t size_in_bytes) {
  void* memory = std::malloc(size_in_bytes);
  if (memory == nullptr) [[unlikely]]
    memory = hunch::take_from_reserve(size_in_bytes);
  return memory != nullptr ? memory : throw std::bad_alloc();
}

void* operator new(size_t size_in_bytes, std::align_val_t alignment) {
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(static_cast<size_t>(alignment), sizeof(void*)), size_in_bytes) != 0)
    throw std::bad_alloc();
  return memory;
}

void* operator new[](size_t size_in_bytes) { return operator new(size_in_bytes); }
void* operator new[](size_t size_in_bytes, std::align_val_t alignment) {
  return operator new(size_in_bytes, alignment);
}

void operator delete(void* memory) noexcept {
  if (!hunch::return_to_reserve(memory)) std::free(memory);
}

void operator delete(void* memory, size_t /*size_in_bytes*/) noexcept { operator delete(memory); }
void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete[](void* memory, size_t /*size_in_bytes*/) noexcept { operator delete(memory); }

#endif
