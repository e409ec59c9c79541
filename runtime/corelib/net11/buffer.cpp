#include "runtime/corelib/buffer.h"

#include "runtime/corelib/net11/natives.h"

namespace hunch::runtime::net11 {

NativeList buffer_natives() {
  static const Native natives[] = {
      native<move_pinned>("memmove"),
      native<fill_pinned>("memset"),
  };
  return natives;
}

}  // namespace hunch::runtime::net11
