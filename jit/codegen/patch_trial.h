#pragma once

namespace hunch::vm {
class CodeServices;
}

namespace hunch::jit {

// Runs an idle jump, patches it, and runs it again. An emulator may not notice the change, and a sandbox may refuse the
// barrier that publishes it. No code may then have one.
bool can_patch_code(vm::CodeServices& code);

}  // namespace hunch::jit
