#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

// When a method moves between tiers. No figure here changes a result. docs/tiering.md shows them at work.
namespace hunch::runtime::tuning {

// What a method's counters start from. Warm code gets probes, and hot code tier 1.
struct Thresholds {
  int32_t calls_until_warm;       // Fewer would compile more of the code that runs only at start-up a second time.
  int32_t calls_until_hot;        // More make a truer profile, but probes are slow.
  int32_t iterations_until_warm;  // An iteration is less work than a call, and OSR code serves only one loop.
  int32_t iterations_until_hot;
};

constexpr Thresholds usual_thresholds{30, 400, 1000, 4000};
// For --stress: even a short test then goes through every tier.
constexpr Thresholds stress_thresholds{1, 4, 3, 10};

// A program is starting up, or entering a new phase, while it calls this many methods for the first time within this
// long. Most of what looks hot then is about to go cold.
constexpr uint32_t startup_burst_size = 32;
constexpr std::chrono::milliseconds longest_startup_burst{50};

// Meanwhile a method must use up its counters this many times to move on. Tier 1 takes about a millisecond, which only
// thousands of calls repay.
constexpr uint32_t startup_heat_to_probe = 3;
constexpr uint32_t startup_heat_to_optimize = 40;

// Of the instantiations over reference types, so many may get probes at once, and then one in each such time. With what
// goes on to tier 1, that takes about a tenth of a core. The C# compiler stays within it.
constexpr int siblings_probed_at_once = 2000;
constexpr std::chrono::microseconds time_to_earn_sibling_probes{1000};
// One that has used up its counters this many times would have repaid its compilation, and does not wait its turn.
constexpr uint32_t heat_to_exceed_ration = 64;

// Portable code can be saved, so the idle core makes it as soon as there is a profile. It does not wait for one once
// the method has the heat above, and tier 1 proper does not wait for it beyond this.
constexpr uint32_t startup_heat_to_overtake = 4 * startup_heat_to_optimize;

// The program leaves a core idle if this share of one went unused over this long. Two busy threads leave a third
// two thirds of one. The kernel's figures lag by a tick.
constexpr double least_idle_share = 0.8;
constexpr std::chrono::milliseconds idle_core_window{12};

// Tier 1 can do better than portable code, since it knows which classes are initialised and what their statics hold.
// It takes a method over once that has run about this many instructions, which is a few times what compiling it costs.
constexpr float portable_instructions_until_hot = 3e7F;
// What a call counts as at least, so that the tiniest method too is taken over within a million calls.
constexpr float least_instructions_per_call = 30;

// With more tier-1 code than this, a few times a core's own cache, further code is inlined sparingly. The hottest
// methods come first, and so have had their room.
constexpr size_t ample_optimized_size_in_bytes = 3'000'000;

// Beyond this much, what reaches tier 1 gets no portable twin for the cache. Each is as large as the code that runs,
// and what gets hot so late matters little to the next start.
constexpr size_t max_optimized_size_for_twins_in_bytes = 6'000'000;

// While tier 1 has a backlog, this many direct calls may wait to be aimed at new code. That is about 50 ms of its work.
constexpr size_t max_stale_calls = 256;

// Finding the hottest request reads them all, so a long queue yields one in this many at a time.
constexpr size_t requests_per_pick = 200;

// How often stale guesses may have a method compiled again. One whose receivers keep changing must settle some time.
constexpr uint32_t max_stale_guesses = 3;

// A method whose assumptions about the class hierarchy have failed this often makes no more.
constexpr uint32_t max_failed_assumptions = 3;
// For --stress=invalidation. Most test programs end within a tenth of a second.
constexpr std::chrono::microseconds time_between_random_invalidations{500};

// A side exit that is taken this often was a bad bet. A method that has lost a few such bets makes no more.
constexpr uint32_t exits_to_lose = 8;
constexpr uint32_t max_lost_exits = 2;

// Copying a sibling's code is as quick as binding saved code, but cannot be done ahead. Beyond this many in a run,
// saving copies costs more memory than that is worth.
constexpr uint32_t max_saved_copies = 20'000;

// Binding takes a few microseconds, so fewer methods than this do not repay a thread that binds ahead.
constexpr size_t least_methods_to_bind_ahead = 1'500;
// While all that is left waits for assemblies, it looks this often, and gives up once nothing has loaded for this long.
constexpr std::chrono::microseconds rest_between_looks{300};
constexpr std::chrono::milliseconds longest_wait_for_assembly{300};

// Under a tighter `ulimit -v` or `-d`, only an image that the user names is opened.
constexpr size_t least_mapping_limit_for_images = size_t{2} << 30;

// How long the background compiler rests when memory has run out, so that it does not spin.
constexpr std::chrono::milliseconds rest_without_memory{10};

// A method's frames share its loop counter, and those that began before a debugger attached change code when it runs
// out.
constexpr int32_t iterations_while_debugged = 200;

}  // namespace hunch::runtime::tuning
