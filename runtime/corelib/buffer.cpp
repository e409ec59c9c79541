#include <cstring>

#include "runtime/corelib/core_natives.h"
#include "vm/objects/barriers.h"

namespace hunch::runtime {
namespace {

// CoreLib calls these two for big blocks, which it has pinned, so collections need not wait for them.
void clear(void* start, size_t size_in_bytes) {
  const vm::NativeScope pinned;
  std::memset(start, 0, size_in_bytes);
}

void move(void* destination, const void* source, size_t size_in_bytes) {
  const vm::NativeScope pinned;
  std::memmove(destination, source, size_in_bytes);
}

}  // namespace

NativeList buffer_natives() {
  static const Native natives[] = {
      native<clear>("Buffer_Clear"),
      native<move>("Buffer_MemMove"),
      leaf<vm::copy_with_barriers>("System.Buffer::BulkMoveWithWriteBarrierInternal"),
  };
  return natives;
}

}  // namespace hunch::runtime
