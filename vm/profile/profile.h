#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <span>

// What probing code has seen. Threads update these without locks: a race may lose a count, but an entry's target is
// written once, so it never names something that the site did not see. It is cleared if its context unloads, so
// the compiler uses it under an Unloader::Postponement.
namespace hunch::vm {

class Method;
struct Object;

// The receiver classes (Type*) or the targets (Method*) of one call site, cast or argument.
struct TargetHistogram {
  static constexpr size_t capacity = 8;

  struct Entry {
    std::atomic<const void*> target;
    std::atomic<uint32_t> count;
  };

  Entry entries[capacity];
  std::atomic<uint32_t> overflow_count;  // Calls whose target found no room.
  bool holds_methods;
  bool is_of_argument;
};

// The probes that machine code calls.
void record_target(TargetHistogram* histogram, const void* target);
// Records the class of `object`, or its target if the histogram is for delegates. Ignores null.
void record_object(TargetHistogram* histogram, const Object* object);

// An IL instruction, and which of its arguments from 1, or 0 for the instruction itself.
struct ProbePlace {
  uint32_t il_offset;
  uint32_t argument;

  auto operator<=>(const ProbePlace&) const = default;
};

// Either a count for each way out of a branch, or a histogram.
struct Probe {
  ProbePlace place;
  std::span<std::atomic<uint32_t>> edge_counts;
  TargetHistogram* histogram;
};

struct MethodProfile {
  std::span<const Probe> probes;  // By place.

  const Probe* find(ProbePlace place) const;
};

}  // namespace hunch::vm
