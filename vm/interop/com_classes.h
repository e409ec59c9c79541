#pragma once

#include "vm/failure.h"
#include "vm/types/type.h"

namespace hunch::vm {

// A [ComImport] class loads, but only Windows can make one. Programs catch this to fall back on portable code.
inline void refuse_com_class(const Type* type) {
  constexpr uint32_t is_com_import = 0x1000;
  if ((type->attributes() & is_com_import) != 0 && !type->is_interface())
    fail(FailureKind::PlatformNotSupported, "COM Interop is not supported on this platform.");
}

}  // namespace hunch::vm
