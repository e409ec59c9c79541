#include "runtime/corelib/buffer.h"

#include "runtime/corelib/net10/natives.h"

namespace hunch::runtime::net10 {
namespace {

void clear(void* start, size_t size_in_bytes) { fill_pinned(start, 0, size_in_bytes); }

}  // namespace

NativeList buffer_natives() {
  static const Native natives[] = {
      native<clear>("Buffer_Clear"),
      native<move_pinned>("Buffer_MemMove"),
  };
  return natives;
}

}  // namespace hunch::runtime::net10
