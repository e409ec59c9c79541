#pragma once

#include "vm/jit_interface/records.h"

namespace hunch::jit {

using vm::fail_invalid_il;
using vm::Il;
using vm::IlInstruction;
using vm::read_il;
using vm::switch_target;

}  // namespace hunch::jit
