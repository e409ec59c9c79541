#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/events/event.h"

namespace hunch::runtime {

// Events in order of time, as the buffer stored them.
class EventChunk {
 public:
  // Its spans point into the chunk.
  std::optional<Event> next();

 private:
  friend class EventBuffer;

  std::vector<uint8_t> bytes_;
  int64_t latest_time_ = 0;
  size_t read_offset_ = 0;
};

// The events of one session, from when any thread writes them until its one reader takes them. A writer never waits
// for the reader: an event that finds no room is dropped, and counted.
class EventBuffer {
 public:
  static constexpr size_t largest_payload_in_bytes = 64 << 10;

  explicit EventBuffer(size_t limit_in_bytes) : limit_in_bytes_(limit_in_bytes) {}

  // One that has a time already goes in among those that have not been taken.
  void append(Event event) noexcept;

  // The oldest events, or nothing.
  std::optional<EventChunk> take();
  size_t chunk_count() const;

  // Since the last event that was kept.
  uint32_t dropped_count() const;

  // Returns whether there are that many chunks, or `wake` has ever been called. A negative time has no end.
  bool wait(size_t chunk_count, std::chrono::milliseconds timeout);
  void wake();

 private:
  struct Place {
    std::vector<uint8_t>* bytes;
    size_t offset;
  };

  std::optional<Place> make_room(int64_t time_in_nanoseconds, size_t size_in_bytes);
  std::optional<Place> find_first_after(int64_t time_in_nanoseconds);

  const size_t limit_in_bytes_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<EventChunk> chunks_;
  size_t used_bytes_ = 0;
  uint32_t dropped_count_ = 0;
  bool is_woken_ = false;
};

}  // namespace hunch::runtime
