#include "vm/objects/identity_hash.h"

#include "vm/threads/thread_details.h"

namespace hunch::vm {
namespace {

constexpr unsigned hash_shift = 1;  // It lies above gc::finalizer_suppressed_bit.

}  // namespace

int32_t identity_hash(Object* object) {
  std::atomic<uint32_t>& word = object->header().hash_and_flags;
  uint32_t seen = word.load(std::memory_order_relaxed);
  while (seen >> hash_shift == 0) {
    // The generator yields 1 to 2^31 - 2.
    const auto hashed = static_cast<uint32_t>(seen | Thread::current().details().hash_codes() << hash_shift);
    if (word.compare_exchange_weak(seen, hashed, std::memory_order_relaxed)) seen = hashed;
  }
  return static_cast<int32_t>(seen >> hash_shift);
}

}  // namespace hunch::vm
