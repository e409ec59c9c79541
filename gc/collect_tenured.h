#pragma once

namespace hunch::gc {

class Mutator;
struct Spaces;

// Marks the old and large objects that the roots reach and frees the rest. The old space is compacted if
// `must_compact` or if sweeping would leave it fragmented; returns whether it was.
//
// The threads are stopped, and the nursery has just been collected. What is left there counts as roots.
bool collect_tenured(Spaces& spaces, Mutator& mutator, bool must_compact);

}  // namespace hunch::gc
