#pragma once

#include "gc/reports.h"

namespace hunch::gc {

class Mutator;
struct Spaces;

// The threads are stopped, and a whole collection has just finished.
void walk_heap(Spaces& spaces, Mutator& mutator, HeapWalker& walker);

}  // namespace hunch::gc
