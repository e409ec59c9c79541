#pragma once

namespace hunch::vm {
class Method;
}

namespace hunch::runtime {

// Counts a tier-1 compilation. With HUNCH_TIER1_LIMIT=N the Nth is named on stderr and later ones are refused, so that
// halving N finds the method behind a wrong result.
bool admit_to_tier1(vm::Method* method);

}  // namespace hunch::runtime
