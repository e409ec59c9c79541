#pragma once

#include <cstddef>
#include <cstdint>

// Thresholds of the passes that fit hot loops to one kind of processor.
namespace hunch::jit::tuning {

// Work in front of a loop is repaid if it makes about this many trips.
constexpr float least_trips_to_tailor = 3;

// A block that runs on a smaller share of the trips may pay for what the others save.
constexpr float rare_share_of_trips = 0.1F;

// Each of these takes a register all through the loop.
constexpr size_t max_stepped_pointers = 4;
constexpr size_t max_hoisted_words = 6;
constexpr size_t max_hoisted_floats = 12;

// On x64, constant vectors leave this many registers for those that stay in memory and must be loaded to be used.
constexpr int spare_floats_beside_constants = 2;

// In elements. No instruction could hold a longer step.
constexpr int64_t longest_pointer_step = 255;

}  // namespace hunch::jit::tuning
