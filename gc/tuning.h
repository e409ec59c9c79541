#pragma once

#include <chrono>

#include "gc/object_model.h"

// The collector's thresholds and budgets. Sizes are in bytes. They trade time, pauses and memory against each other.
namespace hunch::gc::tuning {

// The nursery's size

// A small nursery stays in cache, and a large one gives objects time to die. It starts small, and doubles while minor
// collections take a noticeable share of the time. It may be larger beside a large heap, where it is a small part of
// the whole.
constexpr size_t smallest_nursery = 4 * megabyte;
constexpr size_t usual_nursery = 16 * megabyte;
constexpr size_t largest_nursery = 64 * megabyte;
constexpr double share_to_grow = 0.04;
constexpr double share_to_shrink = 0.004;

// The bounds on a size that a setting fixes.
constexpr size_t smallest_fixed_nursery = 64 * kilobyte;
constexpr size_t largest_fixed_nursery = 512 * megabyte;

// What a pause promotes sets its length, and how much it must mark. So beside a large heap the nursery does not grow if
// that would have a pause promote more than this, and shrinks if one does.
constexpr size_t most_promotion = 10 * megabyte;

// Ageing costs a second copy, which is wasted when few objects die between the two. Then this many collections promote
// all that survives, before one looks again.
constexpr int direct_promotions = 7;

// What a young finalizable object is taken to hold outside the nursery, in this heap's lists and in handles.
constexpr size_t finalizable_overhead = 96;

// Major collections

// Between them the tenured spaces may grow by this, and by two thirds of what was alive. More would cost memory, and
// less would mark the same objects more often.
constexpr size_t least_growth = 8 * megabyte;

// A heap smaller than this is marked in a few milliseconds, and is not worth a thread or a timer.
constexpr size_t least_concurrent_size = 32 * megabyte;

// A pause tries to finish the trace with this much effort, and with twice as much for each try that has failed. So it
// ends even if the program changes the heap faster than the marker can follow.
constexpr size_t first_finishing_effort = 2 * megabyte;

// The wait for a timed one, which lets an idle program shrink. It grows with the heap, as the work does, and doubles
// after each that frees little.
constexpr std::chrono::milliseconds least_wait{4000};
constexpr size_t bytes_for_each_millisecond = 100 * kilobyte;
constexpr int most_doublings = 6;

// Compaction moves everything in one pause, so this much waste, beyond a share of what is alive, does not call for it.
// Holes, which are whole empty cards, are easier to fill than the gaps between objects.
constexpr size_t tolerated_waste = 4 * megabyte;
constexpr size_t tolerated_holes = 64 * megabyte;

// In a container the heap leaves a quarter for everything else, as .NET's does, and at least what a small program
// needs. However small the container, it gets the second figure.
constexpr size_t least_left_in_container = 40 * megabyte;
constexpr size_t least_limit_in_container = 20 * megabyte;

// Allocation

// A larger buffer takes the heap's lock less often, and leaves more of the nursery idle in each thread.
constexpr size_t allocation_buffer_size = 32 * kilobyte;

// A buffer is zeroed this much at a time, so that what was zeroed is still in cache when it is used.
constexpr size_t zeroing_step = 2 * kilobyte;

// A collection waits for a thread that is zeroing. The system takes more than this back far sooner, and zeroes each
// page as it is used.
constexpr size_t most_to_zero_in_place = 8 * megabyte;

// Less room than this between pinned objects would not repay the slow path that hands it out.
constexpr size_t smallest_nursery_hole = 256;

// A search for a hole that fits gives up after this many, and takes fresh memory.
constexpr size_t nursery_holes_to_try = 4;
constexpr size_t old_holes_to_try = 8;

// A promoted object that fits none of this many gaps goes to a hole, and leaves the rest for smaller ones.
constexpr int gaps_to_try = 3;

// Promotion takes this much fresh memory at a time, so that most objects only bump a pointer.
constexpr size_t old_growth_step = 64 * kilobyte;

// Steps of marking

// A pause may have to wait for the collector's thread to scan this much, which takes some tens of microseconds.
constexpr size_t background_step_size = 64 * kilobyte;

// A large array is scanned this much at a time, so that its elements are never all waiting at once.
constexpr size_t array_slice_size = 8 * kilobyte;

// Changed cards are sought in this much of the heap at a time, so that the search too can stop for a pause.
constexpr size_t card_stretch_size = 256 * kilobyte;

// Prefetching. With too few in flight the work waits for memory, and with too many the first are evicted unused.

// Dirty cards in a minor collection, the objects that they refer to, and how much of each object.
constexpr size_t cards_in_flight = 4;
constexpr size_t young_objects_in_flight = 8;
constexpr size_t fetched_size = 4 * cache_line_size;

// A structure mostly lies in the order that it was built, so a trace tends to move through memory one way or the other.
constexpr size_t look_ahead = 1024;

// Objects to mark, and the table entries of a compaction.
constexpr size_t marked_objects_in_flight = 16;
constexpr size_t slots_in_flight = 16;

// --stress=gc

// Less than any object, so that at first every allocation collects.
constexpr size_t first_stress_budget = 16;

// The nursery goes through this many blocks before it reuses one, so that a stale pointer still finds poison.
constexpr size_t quarantine_blocks = 64;

}  // namespace hunch::gc::tuning
