#pragma once

#include "gc/heap.h"

namespace hunch::gc {

struct Spaces;

// A shortest chain from a root to `goal`, with no steps if there is none. The threads are stopped, and a major
// collection has just finished.
Path find_path(Spaces& spaces, Mutator& mutator, Annex& goal);

}  // namespace hunch::gc
