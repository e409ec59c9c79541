#pragma once

#include "vm/metadata/il_reader.h"

namespace hunch::jit {

using vm::fail_invalid_il;
using vm::Il;
using vm::IlInstruction;
using vm::read_il;
using vm::switch_target;

}  // namespace hunch::jit
