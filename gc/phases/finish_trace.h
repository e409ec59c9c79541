#pragma once

#include <optional>

#include "gc/work/effort.h"

namespace hunch::gc {

class Marker;
class Mutator;
struct Spaces;

// Shades the roots and has `marker` go on for `effort`. If that completes the trace, settles the weak references, and
// returns how many roots pin an object. `Marker::finish` must then follow.
//
// The threads are stopped. Unless the marker traces young objects too, the nursery has just been collected, and what is
// left there counts as roots.
std::optional<size_t> finish_trace(Spaces& spaces, Mutator& mutator, Marker& marker, const Effort& effort);

}  // namespace hunch::gc
