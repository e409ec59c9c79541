#include "runtime/corelib/buffer.h"

#include <cstring>

#include "base/move_bytes.h"
#include "runtime/corelib/core_natives.h"
#include "vm/objects/barriers.h"

namespace hunch::runtime {

void* fill_pinned(void* start, int32_t value, size_t size_in_bytes) {
  const vm::NativeScope pinned;
  return std::memset(start, value, size_in_bytes);
}

void* move_pinned(void* destination, const void* source, size_t size_in_bytes) {
  const vm::NativeScope pinned;
  move_bytes(destination, source, size_in_bytes);
  return destination;
}

NativeList buffer_natives() {
  static const Native natives[] = {
      leaf<vm::copy_with_barriers>("System.Buffer::BulkMoveWithWriteBarrierInternal"),
  };
  return natives;
}

}  // namespace hunch::runtime
