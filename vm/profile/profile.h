#pragma once

#include <atomic>
#include <cstdint>
#include <span>

// What probing code has seen. Threads update these without locks: a race may lose a count, but an entry's target is
// written once, so it never names something that the site did not see. It is cleared if its context unloads, so
// the compiler uses it under an Unloader::Postponement.
namespace hunch::vm {

class Method;

// The receiver classes (Type*) or the targets (Method*) of one call site.
struct TargetHistogram {
  static constexpr size_t capacity = 8;

  struct Entry {
    std::atomic<const void*> target;
    std::atomic<uint32_t> count;
  };

  Entry entries[capacity];
  std::atomic<uint32_t> overflow_count;  // Calls whose target found no room.
};

// The probe that machine code calls.
void record_target(TargetHistogram* histogram, const void* target);

// The probe of one IL instruction: either a count for each way out of a branch, or a histogram.
struct Probe {
  uint32_t il_offset;
  std::span<std::atomic<uint32_t>> edge_counts;
  TargetHistogram* histogram;
};

struct MethodProfile {
  std::span<const Probe> probes;  // By offset.

  const Probe* find(uint32_t il_offset) const;
};

}  // namespace hunch::vm
