#pragma once

#include "base/arena.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::vm {
struct NativeForm;
}

// A C convention picks registers by the scalars that a struct holds. A shape is a layout whose pieces are those, even
// in a union or a fixed buffer, where a managed layout sees only bytes. So a shape's pieces may overlap.
namespace hunch::jit {

// Of a value that crosses as it lies in memory.
const vm::ValueLayout& shape_of(vm::Type* type, Arena& arena);

const vm::ValueLayout& shape_of(const vm::NativeForm& form, Arena& arena);

}  // namespace hunch::jit
