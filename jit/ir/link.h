#pragma once

#include "vm/jit_interface/links.h"

namespace hunch::jit {

using vm::Link;
using vm::Symbol;
using vm::symbol_of_subject;
using vm::value_of;

}  // namespace hunch::jit
