#include "vm/contract/dialect.h"

#include "vm/contract/net10/dialect.h"
#include "vm/contract/net11/dialect.h"

namespace hunch::vm::contract {

const Dialect& dialect(uint16_t major_version) { return major_version == 10 ? net10::dialect : net11::dialect; }

}  // namespace hunch::vm::contract
