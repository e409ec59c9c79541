#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace hunch::gc {

class Marker;
class Mutator;
struct Spaces;
class Workers;

struct NurseryPlan {
  // How many bytes of objects may stay young. The rest are promoted.
  size_t survivor_capacity = 0;
  bool spares_aged = false;  // They all stay where they are, and count as roots.

  Marker* marker = nullptr;  // Of the major collection in progress.

  // The collector watches for another reason, so what is promoted must lie on changed cards.
  bool reports_promotions = false;

  size_t pins_to_settle = SIZE_MAX;
  size_t least_to_share = 0;  // In bytes that are copied or scanned.
};

struct NurseryOutcome {
  size_t surviving_bytes = 0;
  size_t surviving_aged_bytes = 0;
  size_t surviving_large_bytes = 0;
  size_t searched_cards = 0;
  size_t dirty_cards = 0;
  size_t pinned_objects = 0;
  size_t handles_and_finalizables = 0;    // That it had to judge.
  std::chrono::nanoseconds trace_time{};  // Of searching cards, copying and settling weak references.
};

// Copies the young objects that the roots or the dirty cards reach, but for pinned ones, and frees the rest.
// The threads are stopped and their allocation buffers are closed.
NurseryOutcome collect_nursery(Spaces& spaces, Mutator& mutator, Workers& workers, const NurseryPlan& plan);

}  // namespace hunch::gc
