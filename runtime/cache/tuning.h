#pragma once

#include <chrono>
#include <cstddef>

namespace hunch::runtime::tuning {

// The writer wakes for this many methods, so that exit finds little left to write.
constexpr size_t methods_per_batch = 128;
// When this many wait, the next yields its core to the writer, for they take a kilobyte each. If that does not help, as
// with a disk that has stalled, methods are dropped until there is room.
constexpr size_t max_waiting_methods = 768;
constexpr std::chrono::milliseconds longest_wait_for_room{100};

// A server may never exit, so an image is also committed once nothing has been compiled for a moment, or once it is
// old.
constexpr std::chrono::milliseconds quiet_before_commit{300};
constexpr std::chrono::seconds age_before_commit{10};
// Each such commit waits four times as long after the last, starting with this, so that a long run makes few images.
constexpr std::chrono::seconds least_time_between_commits{4};
constexpr size_t max_image_in_bytes = size_t{256} << 20;

// So many are remembered in order, for the next run to bind ahead.
constexpr size_t max_first_calls = 200'000;

// The last write takes about a millisecond. Exit gives up on one that takes this long.
constexpr std::chrono::milliseconds longest_wait_at_exit{200};

// Every first call searches each of a program's images. What a dropped one held is compiled and saved again when a run
// needs it, and that is all the merging there is.
constexpr size_t max_images = 6;
// What an image is worth for a byte that this run did not use, against one that it did.
constexpr double worth_of_unused = 1.0 / 16;

}  // namespace hunch::runtime::tuning
