#include "vm/validation/code_patchers.h"

#include "vm/failure.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {

// Harmony has a copy of MonoMod within it, so the assembly's name says nothing.
void refuse_if_code_patcher(Method* callee) {
  if (callee->name() != "CreateCurrentRuntime" ||
      callee->owner()->full_name() != "MonoMod.Core.Platforms.PlatformTriple")
    return;
  fail(FailureKind::PlatformNotSupported,
       "Harmony and MonoMod cannot patch methods on Hunch, the runtime that this program is running on: they hook "
       "CoreCLR's JIT and write over its code. Run it on Microsoft's runtime to apply patches.");
}

}  // namespace hunch::vm
