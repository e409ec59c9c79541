#include "vm/objects/barriers.h"

#include <cstring>

#include "vm/tuning.h"

namespace hunch::vm {
namespace {

constexpr size_t word_size = sizeof(uintptr_t);

using WordPair [[gnu::vector_size(16), gnu::aligned(8)]] = uintptr_t;

// The accesses are volatile, or the compiler would turn these loops back into memmove, which may go by bytes.
void move_pair(uintptr_t* to, const uintptr_t* from) {
  *reinterpret_cast<volatile WordPair*>(to) = *reinterpret_cast<const volatile WordPair*>(from);
}

void move_words(uintptr_t* to, const uintptr_t* from, size_t count) {
  if (to <= from || to >= from + count) {
    for (size_t i = 0; i + 2 <= count; i += 2) move_pair(to + i, from + i);
    if (count % 2 != 0) to[count - 1] = from[count - 1];
  } else {
    for (size_t i = count; i >= 2; i -= 2) move_pair(to + i - 2, from + i - 2);
    if (count % 2 != 0) to[0] = from[0];
  }
}

}  // namespace

void copy_with_barriers(void* destination, const void* source, size_t size_in_bytes) {
  if ((reinterpret_cast<uintptr_t>(destination) | reinterpret_cast<uintptr_t>(source) | size_in_bytes) % word_size !=
      0) {
    std::memmove(destination, source, size_in_bytes);
    Thread::current().barrier.record_block(destination, size_in_bytes);
    return;
  }

  auto* words = static_cast<uintptr_t*>(destination);
  const size_t count = size_in_bytes / word_size;
  std::atomic_thread_fence(std::memory_order_release);  // The copy may publish new objects.
  move_words(words, static_cast<const uintptr_t*>(source), count);

  const gc::Barrier barrier = Thread::current().barrier;
  if (!barrier.is_old(destination)) return;
  if (count > tuning::most_words_to_inspect) return barrier.record_block(destination, size_in_bytes);
  for (size_t i = 0; i < count; ++i) barrier.record_store(words + i, reinterpret_cast<void*>(words[i]));
}

}  // namespace hunch::vm
