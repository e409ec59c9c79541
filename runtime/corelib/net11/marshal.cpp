#include "runtime/corelib/net11/natives.h"
#include "runtime/reflection/handles.h"
#include "vm/interop/native_layout.h"

namespace hunch::runtime::net11 {
namespace {

Bool32 describe_layout(QCallTypeHandle handle, Bool32* is_blittable, uint32_t* size) {
  Type* type = handle.type()->underlying_type();
  if (!vm::has_native_layout(type)) return 0;
  const vm::NativeLayout& layout = vm::native_layout(type);
  *is_blittable = layout.is_blittable;
  *size = layout.size;
  return 1;
}

}  // namespace

NativeList marshal_natives() {
  static const Native natives[] = {
      native<describe_layout>("MarshalNative_HasLayout"),
  };
  return natives;
}

}  // namespace hunch::runtime::net11
