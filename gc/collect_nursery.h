#pragma once

#include <cstddef>

namespace hunch::gc {

class Marker;
class Mutator;
struct Spaces;

struct NurseryPlan {
  // How many bytes of fresh objects may stay young. The rest, and all aged objects, are promoted.
  size_t survivor_capacity;

  // Weak handles and finalization are left for a major collection to judge: their objects all survive.
  bool precedes_major;

  Marker* marker;  // Of the major collection in progress, or null.
};

struct NurseryOutcome {
  size_t surviving_aged_bytes = 0;
  size_t surviving_large_bytes = 0;
};

// Copies the young objects that the roots or the dirty cards reach, but for pinned ones, and frees the rest.
// The threads are stopped and their allocation buffers are closed.
NurseryOutcome collect_nursery(Spaces& spaces, Mutator& mutator, const NurseryPlan& plan);

}  // namespace hunch::gc
