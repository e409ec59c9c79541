#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

// The VM's thresholds and budgets. What it refuses outright is in limits.h.
namespace hunch::vm::tuning {

// Noticing stale guesses

// One miss in this many is sampled. A prime, so that samples do not fall in step with a pattern of receivers.
constexpr int32_t misses_per_sample = 127;

// More would make a truer new profile, and leave the stale code running longer.
constexpr uint32_t samples_per_verdict = 64;
constexpr uint32_t samples_per_hasty_verdict = 2;  // For --stress=invalidation.

// Misses that are further apart than this cost a percent or two at most.
constexpr std::chrono::nanoseconds longest_gap_between_misses{500};

// What the old profile counts for, beside the samples. It is not dropped, since its receivers may come back.
constexpr uint64_t old_profile_weight = samples_per_verdict / 4;

// The class hierarchy

// A base class or an interface with more classes than this gets no facts, since each class must check every one.
constexpr size_t max_family_size = 512;

// Waiting

// A monitor is usually held briefly, and blocking costs both threads a system call.
// A thread that waits for one pauses twice as long after each look. Looking often would take the lock's cache line
// from its owner, and hand the lock to and fro with all the data that it guards.
constexpr int shortest_monitor_pause = 8;
constexpr int longest_monitor_pause = 512;

// The wait for a thread to reach a safepoint. It spins, since a running thread polls soon; then yields, since that
// thread may need this processor; and then sleeps.
constexpr int safepoint_spins = 64;
constexpr int safepoint_yields = 256;
constexpr std::chrono::microseconds safepoint_sleep{50};

// How long handlers may run during an abort. The count of polls stops a busy loop in milliseconds, however loaded the
// machine is. The time stops what polls seldom.
constexpr int32_t abort_poll_budget = 50'000;
constexpr std::chrono::seconds abort_time_budget{1};

// Stacks, in bytes

// A contained thread overflows with a quarter of its stack left, within these bounds. The runtime's own work and the
// throw need that room, and the program loses it.
constexpr uintptr_t least_stack_reserve = 40 << 10;
constexpr uintptr_t most_stack_reserve = 256 << 10;

// With less than this left, the compiler runs on another stack, which costs a switch.
constexpr uintptr_t ample_stack_room = 512 << 10;

// Code memory, in bytes

// Finished code leaves the writable view, and new code joins core dumps, this much at a time. Each takes a system call.
constexpr size_t code_view_step = 256 << 10;

// Pages arrive this much at a time, to save faults. The executable view too maps all of a batch at its first fault.
constexpr size_t code_page_batch = 32 << 10;

// A context that can unload takes room in blocks. Larger ones would waste more on a context with little code.
constexpr size_t reusable_code_block_size = 16 << 10;

// Of the calls that the shared stub forwards to dynamic methods, one in so many compiles a stub of that method's own.
// That saves a jump on each call, and can inline the method.
constexpr int32_t forwards_per_compiled_stub = 250;

// Tables

// A type's table for interface calls and casts starts this large. Most types meet few keys.
constexpr uint64_t first_lookup_capacity = 8;

// It takes one in so many of the answers that reflection gets, until it has so many keys. Working an answer out again
// costs a few probes' time. The first number is prime, so that it does not keep step with a loop.
constexpr uint32_t reflected_casts_per_sample = 251;
constexpr uint64_t most_keys_for_reflection = 256;

// The thunks of dead delegates are sought after this many new ones, and half as many again as were alive. So each new
// thunk pays for a constant share of a sweep.
constexpr size_t first_thunk_sweep = 64;

// Up to here, looking at each word of a copy costs less than a card dirtied for nothing.
constexpr size_t most_words_to_inspect = 6;

}  // namespace hunch::vm::tuning
