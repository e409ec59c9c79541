#pragma once

#include "vm/loader/module.h"

namespace hunch::runtime {

// Some attributes, such as [StructLayout] and [DllImport], stand for flags and rows of the metadata (ECMA-335
// II.21.2.1). Compilers translate them, and Reflection.Emit leaves that to the runtime.
//
// If `constructor` is of such an attribute, changes `parent` in the dynamic `module` as it asks and returns true.
// Fails with Argument if it cannot apply to that kind of row.
bool apply_pseudo_attribute(vm::Module& module, vm::Token parent, vm::Token constructor, vm::Bytes value);

}  // namespace hunch::runtime
