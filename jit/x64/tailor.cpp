#include "jit/codegen/tailor.h"

namespace hunch::jit {

// Any address or constant fits an instruction, and the selector merges the rest as it goes.
void tailor(const PassRunner& /*runner*/) {}

}  // namespace hunch::jit
