#pragma once

#include "base/function_ref.h"
#include "jit/compiler.h"

namespace hunch::jit {

// Tier-0 code for `List<Cat>.Add` and for `List<Dog>.Add` differs only in its constants. So the first of such siblings
// to be compiled becomes a stencil, and the others get a copy with their own constants, and share its tables.
//
// A stencil comes with the premises of its compilation, and is copied only for a sibling of which they hold: see
// vm/jit_interface/premises.h. In checked mode each copy is also compared with a real compilation.
//
// Every other unit goes to `compile_anew` as it is.
Compilation copy_or_compile(const Unit& unit, FunctionRef<Compilation(const Unit&)> compile_anew);

}  // namespace hunch::jit
