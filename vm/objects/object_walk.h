#pragma once

#include <cstdint>
#include <span>

#include "base/function_ref.h"

namespace hunch::vm {

struct Object;

enum class WalkOn : uint8_t { Inside, Past, NoFurther };

// Visits each object that `starts` lead to once, nearest first, with how many references away it is. Returns false if
// `visit` ended the walk. Managed mode; `visit` must not collect or poll. If other threads run, the walk is safe, but
// may miss what they move.
bool walk_objects(std::span<Object* const> starts, FunctionRef<WalkOn(Object*, uint32_t distance)> visit);

}  // namespace hunch::vm
