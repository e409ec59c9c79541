#pragma once

#include <chrono>

#include "gc/object_model.h"

// The collector's thresholds and budgets. Sizes are in bytes. They trade time, pauses and memory against each other.
namespace hunch::gc::tuning {

// The nursery's size

// A small nursery stays in cache, and a large one gives objects time to die. It starts small, and doubles while minor
// collections take a noticeable share of the time. It may be larger beside a large heap, where it is a small part of
// the whole. The last two are for each two workers, since threads that allocate together fill it that much sooner.
constexpr size_t smallest_nursery = 4 * megabyte;
constexpr size_t usual_nursery = 16 * megabyte;
constexpr size_t largest_nursery = 64 * megabyte;
constexpr double share_to_grow = 0.04;
constexpr double share_to_shrink = 0.004;

// The bounds on a size that a setting fixes.
constexpr size_t smallest_fixed_nursery = 64 * kilobyte;
constexpr size_t largest_fixed_nursery = 512 * megabyte;

// Ageing costs a second copy, which is wasted when few objects die between the two. Then this many collections promote
// all that survives, before one looks again.
constexpr int direct_promotions = 7;

// What a young finalizable object is taken to hold outside the nursery, in this heap's lists and in handles.
constexpr size_t finalizable_overhead = 96;

// `Collection::Fresh` scans every aged object, so it collects them too once their blocks come to more than this.
constexpr size_t most_aged_to_spare = 2 * megabyte;

// The share of a budget that makes its collection nearly due.
constexpr double nearly_due = 0.7;

// Pauses

// What a pause should take at most: by default beside a large heap, for a server, and for low latency.
constexpr std::chrono::microseconds usual_pause{3000};
constexpr std::chrono::microseconds server_pause{12000};
constexpr std::chrono::microseconds short_pause{800};

// The share of that which a minor collection may take. The rest is for marking, and for what it did not foresee.
constexpr double share_for_minor = 0.75;

// The nursery is sized for the worst recent collection, whose cost counts for this much less after each later one.
constexpr double cost_decay = 0.9;

// Nothing warns of a phase in which all survives, so the nursery is never larger than this for each millisecond of the
// target and each two workers. That bounds the surprise at a few times the target.
constexpr size_t most_nursery_for_millisecond = 5 * megabyte;

// Below these the pauses would come too often, when the heap chose the target and when the program did.
constexpr size_t least_bounded_nursery = megabyte;
constexpr size_t least_asked_nursery = 128 * kilobyte;

// A collection that takes longer than these allow was held up by the system, and a smaller nursery would not help.
constexpr double most_nanoseconds_for_byte = 3;
constexpr double most_nanoseconds_for_card = 500;
constexpr double most_nanoseconds_for_handle = 100;

// Nor would it shorten the search for dirty cards, which goes at the speed of memory.
constexpr double nanoseconds_to_pass_card = 0.1;

// While marking is behind and each pause is full, the nursery halves up to so many times, so that more pauses come.
constexpr int most_throttling = 4;

// Workers

// More would seldom have work in a pause of a few milliseconds. A server has one for each processor.
constexpr unsigned most_usual_workers = 16;

// A phase calls the other workers once it has copied or scanned this much, which takes about as long as waking one.
constexpr size_t least_to_share = 64 * kilobyte;

// After so many tasks in a row in which all workers did less than this times what one could, so many are not shared.
constexpr double least_gain_from_sharing = 1.15;
constexpr int poor_tasks_to_work_alone = 2;
constexpr int tasks_to_work_alone = 8;
constexpr size_t most_to_mark_alone = 4 * megabyte;  // In one of those.

// Between these steps a worker looks at the clock, and for a worker that has nothing to do.
constexpr int copies_in_step = 128;
constexpr size_t marking_step_size = 16 * kilobyte;

// The dirty cards are cut into about so many stretches for each worker.
constexpr size_t stretches_for_worker = 32;

// A worker updates and then moves this much, which fits its cache.
constexpr size_t compaction_stretch_size = 128 * kilobyte;

// Major collections

// Between them the tenured spaces may grow by this, and by two thirds of what was alive. More would cost memory, and
// less would mark the same objects more often.
constexpr size_t least_growth = 8 * megabyte;

// A heap smaller than this is marked in a few milliseconds, and is not worth a thread or a timer.
constexpr size_t least_concurrent_size = 32 * megabyte;

// The pause that starts one marks at most this much, which ends a trace that is small after all.
constexpr size_t first_marking_effort = 2 * megabyte;

// The pause that tries to end one has twice the time after so many tries have failed. So it ends even if the program
// changes the heap faster than the marker can follow.
constexpr int failures_to_double = 4;

// Before such a try, the marker makes up to so many passes over the changed cards, while it finds more than a few.
constexpr int passes_to_catch_up = 4;
constexpr size_t few_changed_cards = 256;

// Once the heap has grown by this many times its allowance, a pause ends the trace however long that takes.
constexpr double overdue_growth = 1.5;

// The wait for a timed one, which lets an idle program shrink. It grows with the heap, as the work does, and doubles
// after each that frees little.
constexpr std::chrono::milliseconds least_wait{4000};
constexpr size_t bytes_for_each_millisecond = 100 * kilobyte;
constexpr int most_doublings = 6;
constexpr double growth_to_skip_timed = 0.2;  // During the wait, as a share of what brings on a major collection.

// Compaction moves everything in one pause, so this much waste, beyond a share of what is alive, does not call for it.
// Holes, which are whole empty cards, are easier to fill than the gaps between objects.
constexpr size_t tolerated_waste = 4 * megabyte;
constexpr size_t tolerated_holes = 64 * megabyte;

// One round of defragmenting moves at most this much, since it lists the cards that refer to it.
constexpr size_t most_to_defragment = 256 * megabyte;

// Updating more cards than this for one stretch would overrun a pause.
constexpr size_t most_cards_for_stretch = 8192;

// What a pause can defragment in a millisecond, counting each card that it updates.
constexpr size_t defragmented_in_millisecond = megabyte;

// If the program brings on no pauses, those that defragment come this many times their length apart.
constexpr int defragmenting_interval = 4;

// In a container the heap leaves a quarter for everything else, as .NET's does, and at least what a small program
// needs. However small the container, it gets the second figure.
constexpr size_t least_left_in_container = 40 * megabyte;
constexpr size_t least_limit_in_container = 20 * megabyte;

// Allocation

// A larger buffer is refilled less often, and leaves more of the nursery idle in each thread.
constexpr size_t allocation_buffer_size = 32 * kilobyte;

// Each lane has this share of the budget that is left, so that the heap looks at the budget a few times in a cycle.
constexpr size_t lanes_in_budget = 4;
constexpr size_t shortest_lane = 128 * kilobyte;

// A buffer is zeroed this much at a time, so that what was zeroed is still in cache when it is used.
constexpr size_t zeroing_step = 2 * kilobyte;

// A collection waits for a thread that is zeroing. The system takes more than this back far sooner, and zeroes each
// page as it is used.
constexpr size_t most_to_zero_in_place = 8 * megabyte;

// Less room than this between pinned objects would not repay the slow path that hands it out.
constexpr size_t smallest_nursery_hole = 256;

// Blocks settle while a minor collection finds so many pinned objects, and one with the second figure counts as full.
constexpr size_t pins_to_settle = 2048;
constexpr ptrdiff_t pins_to_fill_block = 256;

// A search for a hole that fits gives up after this many, and takes fresh memory.
constexpr size_t nursery_holes_to_try = 4;

// A promoted object that fits none of this many gaps goes to a hole, and leaves the rest for smaller ones.
constexpr int gaps_to_try = 3;

// Promotion takes this much fresh memory at a time, so that most objects only bump a pointer.
constexpr size_t old_growth_step = 64 * kilobyte;

// The old space is swept, searched for gaps and defragmented in stretches. One with fewer gaps is not worth a search.
constexpr size_t stretch_size = 64 * kilobyte;
constexpr size_t least_gaps_in_stretch = kilobyte;

// Work between pauses

// The collector's thread offers its processor to the program this often. With helpers, a step must repay waking them.
constexpr std::chrono::microseconds background_step{200};
constexpr std::chrono::microseconds shared_background_step{2000};
constexpr unsigned workers_for_background_one = 4;

// Each of these takes some tens of microseconds.
constexpr size_t sweep_step_size = 2 * megabyte;
constexpr size_t chunks_to_sweep = 256;
constexpr size_t regions_to_look_at = 64;

// Memory is faulted in ahead of promotion from this size of heap, and this much at a time if its pages are small.
constexpr size_t least_size_to_warm = 128 * megabyte;
constexpr size_t warming_step = 64 * kilobyte;
constexpr size_t most_ranges_to_warm = 24;

// A region of the large space gets a huge page once this much of it is resident, and a run of them has as many ahead.
constexpr size_t least_dense_size = 1536 * kilobyte;
constexpr size_t most_regions_ahead = 32;

// The wait between looks for such regions doubles while there are none, and they stop after the longest.
constexpr std::chrono::milliseconds first_look_wait{1};
constexpr std::chrono::milliseconds longest_look_wait{60'000};

// A large array is scanned this much at a time, so that its elements are never all waiting at once.
constexpr size_t array_slice_size = 8 * kilobyte;

// Cards are sought in this much of the heap at a time, so that the search too can be shared, or stop for a pause.
constexpr size_t card_search_size = 8 * megabyte;

// Prefetching. With too few in flight the work waits for memory, and with too many the first are evicted unused.

// Dirty cards in a minor collection, the objects that they refer to, and how much of each object.
constexpr size_t cards_in_flight = 8;
constexpr size_t young_objects_in_flight = 24;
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
