#pragma once

namespace hunch::vm {

class Method;

// Harmony and MonoMod patch a method by hooking CoreCLR's JIT and writing over its machine code. Here they would fail
// with no word of why, so a call of the method that sets about it fails with PlatformNotSupported instead.
void refuse_if_code_patcher(Method* callee);

}  // namespace hunch::vm
