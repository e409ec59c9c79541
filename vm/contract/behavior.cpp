#include "vm/contract/behavior.h"

#include "vm/contract/net10/behavior.h"
#include "vm/contract/net11/behavior.h"

namespace hunch::vm::contract {

const Behavior& behavior(uint16_t major_version) { return major_version == 10 ? net10::behavior : net11::behavior; }

}  // namespace hunch::vm::contract
