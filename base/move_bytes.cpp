#include "base/move_bytes.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace hunch {

void move_bytes(void* to, const void* from, size_t size_in_bytes) {
  constexpr size_t page_size = 4096;
  constexpr size_t longest_slow_lead = 31;
  constexpr size_t piece_size = 2048;  // The C library moves this much with vectors.
  const uintptr_t distance = reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from);
  const size_t lead = distance % page_size;
  const bool must_go_backwards = distance < size_in_bytes;  // Which it does with vectors too.
  const size_t step = lead == 0 || lead > longest_slow_lead || must_go_backwards ? size_in_bytes : piece_size;
  for (size_t done = 0; done < size_in_bytes; done += step) {
    std::memmove(static_cast<char*>(to) + done, static_cast<const char*>(from) + done,
                 std::min(step, size_in_bytes - done));
  }
}

}  // namespace hunch
