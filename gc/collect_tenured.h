#pragma once

#include <cstddef>
#include <cstdint>

namespace hunch::gc {

class Marker;
class Mutator;
struct Spaces;

// When a major collection compacts the old space, which makes its pause several times as long.
enum class Compaction : uint8_t { IfBadlyFragmented, IfFragmented, Always };

enum class TenuredOutcome : uint8_t { Unfinished, Swept, Compacted };

// Shades the roots and has `marker` go on for `effort_in_bytes`. If that completes the trace, frees the old and large
// objects that it did not reach.
//
// The threads are stopped, and the nursery has just been collected. What is left there counts as roots.
TenuredOutcome collect_tenured(Spaces& spaces, Mutator& mutator, Marker& marker, size_t effort_in_bytes,
                               Compaction compaction);

}  // namespace hunch::gc
