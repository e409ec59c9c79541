#pragma once

#include <cstddef>
#include <cstdint>

// The JIT's thresholds and budgets. They trade the speed of code against its size and the time to compile it, and none
// changes a result. What it refuses outright is in method_limits.h.
//
// A weight is how often a block runs for each call of the method being compiled. A size is in IR instructions, unless
// its name or its comment says otherwise.
namespace hunch::jit::tuning {

// Importing

// A method of up to this much IL may be an accessor, which tier 1 would not improve, and so gets no counter.
constexpr size_t max_accessor_size_in_bytes = 16;

// OSR code that starts in an inner loop has a copy of the body for each loop around it, up to this many.
constexpr uint32_t max_osr_body_copies = 4;

// A finally handler is copied for so many of the ways through it, while all the copies together are no larger than the
// method's IL and this much more. The other ways share a copy, which costs each a store and a switch.
constexpr uint32_t max_finally_copies = 8;
constexpr size_t spare_finally_bytes = 1024;

// A few runs prove little, so each edge starts with this many. One that jumps back starts with so many times more.
constexpr float edge_doubt = 0.02F;
constexpr float loop_edge_bias = 8;

// So does the way on from an await that has not suspended its method, which most do not.
constexpr float finishing_bias = 128;

// A compare or a copy of a constant length up to these is done in line. Its code grows with the length, and the call
// that it saves does not.
constexpr int64_t max_compared_bytes = 32;
constexpr int64_t max_compared_characters = 32;
constexpr int64_t max_moved_bytes = 64;

// `cpblk` and `initblk` would call C, which costs more than the library's own routines do. This fills eight vectors.
constexpr int64_t max_block_bytes_in_line = 128;

// A `stackalloc` that becomes a slot takes its room even if it never runs, and in every level of a recursion. So a
// method's own must be small, and a caller takes in a callee's only while its buffers and large structs stay small.
constexpr uint32_t max_fixed_stack_bytes = 128;
constexpr uint32_t max_frame_bytes_to_add_buffers = 512;

// Estimating weights

// Without a profile, a loop is taken to make eight trips: enough to count as hot beside what is around it.
constexpr float unknown_exit_probability = 0.125F;

// A loop that was never seen to end is taken to end after this many trips. Nested ones must not overflow a float.
constexpr double max_trips = 1e5;
constexpr double max_weight = 1e12;

// Each costs two walks of the graph.
constexpr size_t max_irreducible_cycles = 4;

// Guessing

// A rarer site would not repay its guard's code. A cast is cheap even without a guess, so it must be hotter.
constexpr float least_weight_to_guess = 0.01F;
constexpr float least_weight_to_guess_cast = 0.3F;

// A guard costs a compare and a branch to every call that gets past it, so each must take a fair share of those.
constexpr float least_guess_likelihood = 0.08F;
constexpr float least_share_of_rest = 0.22F;
constexpr size_t max_guesses = 4;

// But if every target is small, guessing them all leaves no call. However unpredictable the site, a chain of guards
// costs about one misprediction, as an indirect call does.
constexpr float least_likelihood_of_small = 0.02F;
constexpr float least_coverage_by_small = 0.9F;
constexpr float least_weight_to_guess_all = 2;
constexpr size_t max_small_target_size_in_bytes = 64;

// A cast that misses its guess pays for both, and a hit saves less than a call's does.
constexpr float least_cast_likelihood = 0.7F;

// Profiles do not count nulls, so a cast is taken to meet few.
constexpr float cast_null_probability = 0.01F;

// The most that a guard's probability may be, since any guess can miss.
constexpr float most_certain = 0.9999F;

// A site that expects more misses than this is not watched for them: they would not show that its guesses are stale.
constexpr float most_misses_watched = 0.1F;

// Inlining. The sizes of callees are in IL instructions.

// Each round simplifies the whole graph, so that the next sees constants and exact classes.
constexpr int max_inlining_rounds = 12;

// One that gets further with an object earns this many more, up to the second figure in all. A chain of iterators needs
// two or three for each link.
constexpr int rounds_after_reshaping = 3;
constexpr int max_rounds_while_reshaping = 40;

// These end a chain of callees that are each small enough, or that recurse.
constexpr uint32_t max_inlining_depth = 20;
constexpr int max_inlined_recursion = 1;

// Compile time and spills grow faster than the graph. At this size inlining stops.
constexpr uint32_t graph_limit = 8000;

struct Room {
  float free_graph_size;    // Past this, a callee must earn its room.
  float least_saving;       // The share of a method's time that each of its instructions must then save.
  uint32_t callee_divisor;  // Of `largest_callee`.
};
constexpr Room ample_room{600, 2e-6F, 1};

// Once a program's optimised code has outgrown the processor's caches, another copy of a callee costs more misses than
// its call did, and keeps other methods waiting for the compiler. A call in a long loop still repays one.
constexpr Room scarce_room{150, 4e-4F, 2};
constexpr float weight_that_keeps_room = 32;

// About how many instructions inlining saves each time a call runs. For a callee with a long run, that hardly matters.
constexpr float call_cost = 12;
constexpr float long_run = 40 * call_cost;

// The largest callee for a call of some weight. The more often it runs, the more code its saving repays.
constexpr uint32_t largest_callee(float weight) {
  return weight >= 4 ? 220 : weight >= 0.4F ? 110 : weight >= 0.1F ? 45 : weight >= 0.01F ? 18 : 0;
}

// No larger than the call itself, so it is always inlined.
constexpr uint32_t trivial_callee_size = 10;

// What a launcher counts as, whatever the size of its method.
constexpr uint32_t launcher_size = 40;

// For AggressiveInlining, whose author knows better: much of such a method often folds away.
constexpr uint32_t max_marked_callee_size = 1500;

// However rare the call, if it alone would keep in memory an object or a variable whose accesses weigh this much.
constexpr uint32_t max_size_to_free_object = 40;
constexpr uint32_t max_size_to_free_variable = 120;
constexpr float hot_slot_weight = 20;

// While room is ample, a rare call of a callee this small, in IL instructions, is inlined to free a variable that has
// only a few accesses. Each of those may be on the path that the result waits for.
constexpr uint32_t max_size_to_free_warm_variable = 60;
constexpr float warm_slot_weight = 3;

// Its stub would save the registers as often as its caller then does.
constexpr float least_weight_to_inline_pinvoke = 0.9F;

// The room that a guess is charged for, before its target is known.
constexpr uint32_t guess_size = 30;

// Side exits. A wrong bet costs two more compilations.

// What is left to an edge that about a hundred runs of its branch have not taken. --stress asks for far less proof.
constexpr float max_unseen_probability = 2e-4F;
constexpr float max_unproven_probability = 0.1F;

// What an exit must free to be worth the bet: an allocation, the accesses of a variable, or a loop.
constexpr float min_exit_allocation_weight = 0.2F;
constexpr float min_exit_variable_weight = 40;
constexpr float min_exit_loop_weight = 8;

// In one round. Each exit has code of its own, which passes every live value.
constexpr size_t max_side_exits = 24;
constexpr size_t max_values_live_at_exit = 48;

// Each round can show more to inline, which has rare paths of its own, and each keeps a copy of the graph.
constexpr int max_exit_rounds = 3;

// A guess in a loop of this weight gets an exit, for when it goes stale. That costs a copy of the graph, and a shorter
// loop soon ends and gets its method's new code.
constexpr float least_weight_for_loop_exit = 32;
// Each exit that a frame takes leaves it on the stack, so the code behind so many has no more.
constexpr uint32_t max_exit_depth = 8;
// How often a guard that has gone stale is taken to hit.
constexpr float stale_guard_probability = 0.1F;

// A continuation copies the loops around its exit, so that they are entered at the top and can be optimised.
constexpr size_t max_resumed_loops_size = 4000;

// Simplifying

// A graph is crowded if its variables are live in more blocks, summed over them all, than the first figure and the
// second for each block. Most would be spilled, which makes worse code than slots do, in a time that grows with that
// sum.
constexpr size_t free_live_blocks = 16384;
constexpr size_t max_live_variables = 32;

// There a variable becomes a value only if it is live in no more blocks than this for each access. An access counts so
// many times more for each loop around it.
constexpr float live_blocks_per_access = 8;
constexpr float accesses_per_loop = 8;

// Each reshaping can open the way for another, as when a delegate goes and then its closure can.
constexpr int max_reshaping_rounds = 6;

// Each field of a replaced object, or element of an array, becomes a value that wants a register.
constexpr size_t max_replaced_fields = 24;

// Each place where it escapes, side exits aside, gets the code to allocate and fill it. Those may make only this share
// of its allocations, or little is saved.
constexpr size_t max_escapes = 4;
constexpr float max_escaping_share = 0.5F;

// split_merges copies all the code in which a phi is live, once for each new object that it may be.
constexpr size_t max_merge_range_size = 600;
constexpr size_t max_graph_size_to_split_merges = 4000;
constexpr size_t max_merge_copies = 4;

// So the phi must run this often, and the object account for this share of its runs.
constexpr float min_merge_weight = 0.05F;
constexpr float min_merge_share = 0.1F;

// thread_jumps copies a block to save one branch. If that only joins a comparison to its test, the edge must be usual.
constexpr size_t max_threaded_block_size = 12;
constexpr float min_threaded_share = 0.2F;

// What one run may copy in all, phis included. Each copy can give every later join more of those.
constexpr size_t threading_budget = 2000;

// Each object that flag_optional_objects tries in one run costs a walk of the graph.
constexpr size_t max_optional_objects_tried = 4;

// A branch that mostly goes one way is predicted well, and selects do the work of both arms every time.
constexpr float min_select_probability = 0.1F;
constexpr size_t max_select_arm_size = 2;
constexpr size_t max_selects = 2;

// Loops

// A loop around more levels of loops than this is treated as any other cycle. Work on a loop walks all those inside it.
constexpr int max_loop_height = 24;

// Inverting copies a loop's test, to save a jump on each trip.
constexpr size_t max_inverted_test_size = 24;
constexpr float min_weight_to_invert = 0.1F;

// A block that runs on fewer of the trips than this is not worth a register through all of them.
constexpr float min_share_to_hoist = 0.25F;

// More would not fit in registers.
constexpr size_t max_hoisted = 32;

// A pass may copy a loop of the first size, and all loops up to the second, if they run enough to repay that.
constexpr size_t max_copied_loop_size = 250;
constexpr size_t loop_copying_budget = 800;
constexpr float min_trips_to_copy = 4;
constexpr float min_weight_to_copy = 1;

// A loop of so few trips, if their number is known, becomes straight code of up to this size.
constexpr size_t max_flattened_trips = 4;
constexpr size_t max_flattened_size = 320;

// One miss ends a split loop's fast version for the rest of the run, so an edge that may be taken on any trip must be
// very rare. An invariant branch goes the same way all through a run, so it is enough that most runs go the usual way.
constexpr float max_varying_cut_probability = 0.001F;
constexpr float max_invariant_cut_probability = 0.3F;

// One instruction that peeling saves on each trip, or one check that predication does, repays a copy of this many.
constexpr size_t peeled_size_per_saving = 40;
constexpr size_t predicated_size_per_check = 30;

// Each check becomes two tests in front of the loop, which the trips must repay. Those are taken to pass.
constexpr size_t max_predicated_checks = 12;
constexpr float min_trips_to_predicate = 8;
constexpr float predicate_probability = 0.9999F;

// Each counter that reduce_strength adds takes a register all through the loop.
constexpr size_t max_new_counters = 2;

// Unrolling saves only a jump, which matters in a very small loop of many trips whose blocks nearly all run on each.
constexpr size_t max_unrolled_size = 18;
constexpr float min_trips_to_unroll = 32;
constexpr float min_unrolled_block_share = 0.95F;

// Vectorising

// The vector loop does no more trips than this, of counters whose steps are no longer, so its sums cannot overflow.
constexpr int64_t max_vector_trips = 1 << 29;
constexpr int64_t max_vector_step = 1 << 20;

// Each pair of places, one of them written, may need a test in front of the loop. Those are taken to pass.
constexpr size_t max_vector_places = 12;
constexpr float vector_gate_probability = 0.995F;

// A rare path ends the vector loop for the rest of the run, so few runs may take one.
constexpr float max_unvectorized_share = 0.25F;

// What a branch that goes the less likely way costs the loop itself. It is half a misprediction, since it may be none.
constexpr float misprediction_cost = 30;

// A vector instruction does less in a cycle than a scalar one, and later passes trim the loop itself.
constexpr float max_vector_cost_share = 0.6F;
constexpr float max_vector_loop_size = 400;

// A test that skips a vector's conditional stores is worth making while it mostly does.
constexpr float max_chance_to_skip_stores = 0.25F;

// Safepoint polls

// Rare calls may poll in place of the entry. Each such poll has code and a stack map of its own.
constexpr size_t max_blocks_polled_for_entry = 3;
constexpr float max_weight_polled_for_entry = 0.1F;

// A strip ends with a mispredicted branch, which is under 1% of this many instructions. Even if many of them miss the
// cache, they take well under a millisecond.
constexpr int64_t instructions_per_strip = 16384;

// Strips cost each run of a loop about what three polls do, and a poll is under 1% of a body this large.
constexpr float min_trips_for_strips = 3;
constexpr int64_t max_size_for_strips = 128;

// Each call in a strip needs a poll of its own, so with one on more of the trips than this, strips save little.
constexpr float max_call_share_for_strips = 0.5F;

// A loop that seldom goes round, such as a search of a hash chain, polls only when it does.
constexpr float max_trips_for_late_poll = 4;

// Such a loop may share its poll with the loop around it. Each block on the way there may need a poll for the way past.
constexpr size_t max_blocks_before_shared_poll = 16;

// Layout and registers

// What only a rarer edge leads to is cold, and goes last. But however many trips a loop makes, an exit that ends this
// share of its runs is not rare.
constexpr float cold_edge_probability = 0.002F;
constexpr float usual_exit_share = 0.1F;

// A join may come before its other predecessors, which then jump back to it, if this share of its runs fall into it.
constexpr float leading_share = 0.7F;

// Padding in front of a loop runs each time that it is entered, so the loop must run this many times more.
constexpr float least_weight_to_align = 4;

// Only blocks that run on this share of a loop's trips count towards its calls and its need for registers.
constexpr float frequent_block_share = 0.3F;

// A rarer call spills what it cannot keep in the callee-saved registers that the method uses anyway.
constexpr float least_weight_to_save_register = 0.3F;

// What was evicted once is likely to be again. So if it is unsaved on only this share of the ways into a block, those
// ways save it.
constexpr float max_unsaved_share = 0.3F;

// A crowded loop leaves this many registers free at its header, for the values that it makes.
constexpr int least_loop_temporaries = 4;

// A longer Copy or Clear is a loop, which trades a branch on each trip for less code.
constexpr uint32_t max_unrolled_bytes = 128;

// A struct this small was probably just written by fields, and on x64 a wider load would wait for those stores.
constexpr uint32_t max_bytes_copied_by_words = 64;

// How far the analyses look. Each bound keeps a pass linear in the size of its graph, and may lose a fact.

constexpr int max_register_hint_depth = 3;  // Users of users, for the register in which a value is expected.
constexpr int max_address_depth = 32;       // Bases of bases, for what an address points into.
constexpr int max_operand_range_depth = 3;  // Operands of operands, for a value's range.

// A direct answer is cheap to look for. A chain of reasoning branches at each fact, so it sees fewer.
constexpr int max_facts_seen = 24;
constexpr int max_facts_followed = 4;
constexpr int max_range_depth = 2;
constexpr int max_order_depth = 3;
constexpr size_t max_phi_inputs = 8;

// Up the dominator tree: for the test that keeps an induction variable from wrapping, and for an earlier branch on the
// same values.
constexpr int max_blocks_searched_for_limit = 100;
constexpr int max_blocks_searched_for_branch = 16;

// Each access is compared with every place that is remembered.
constexpr size_t max_listed_writes = 64;    // That a loop makes.
constexpr size_t max_known_locations = 40;  // Whose values are known.
constexpr size_t max_known_zeros = 12;      // Of those, for one new object.
constexpr size_t max_unread_stores = 16;    // That may yet prove dead.

}  // namespace hunch::jit::tuning
