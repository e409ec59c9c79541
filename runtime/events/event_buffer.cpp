#include "runtime/events/event_buffer.h"

#include <algorithm>

#include "base/bits.h"

namespace hunch::runtime {
namespace {

constexpr size_t chunk_size_in_bytes = 64 << 10;

// The stack and the payload follow it.
struct StoredHeader : EventHeader {
  uint32_t frame_count;
  uint32_t payload_size;

  size_t whole_size() const {
    return align_up(sizeof *this + frame_count * sizeof(FrameId) + payload_size, alignof(StoredHeader));
  }
};

}  // namespace

std::optional<Event> EventChunk::next() {
  if (read_offset_ == bytes_.size()) return std::nullopt;
  const auto* header = reinterpret_cast<const StoredHeader*>(&bytes_[read_offset_]);
  const auto* frames = reinterpret_cast<const FrameId*>(header + 1);
  const auto* payload = reinterpret_cast<const uint8_t*>(frames + header->frame_count);
  read_offset_ += header->whole_size();
  return Event{*header, {frames, header->frame_count}, {payload, header->payload_size}};
}

std::optional<EventBuffer::Place> EventBuffer::find_first_after(int64_t time_in_nanoseconds) {
  if (chunks_.empty() || chunks_.back().latest_time_ <= time_in_nanoseconds) return std::nullopt;
  std::vector<uint8_t>& bytes =
      std::ranges::upper_bound(chunks_, time_in_nanoseconds, {}, &EventChunk::latest_time_)->bytes_;
  for (size_t offset = 0;;) {
    const auto* header = reinterpret_cast<const StoredHeader*>(&bytes[offset]);
    if (header->time_in_nanoseconds > time_in_nanoseconds) return Place{&bytes, offset};
    offset += header->whole_size();
  }
}

// Each chunk counts as its capacity.
std::optional<EventBuffer::Place> EventBuffer::make_room(int64_t time_in_nanoseconds, size_t size_in_bytes) {
  std::optional<Place> place = find_first_after(time_in_nanoseconds);
  const auto lack_of = [&](const std::vector<uint8_t>& bytes) {
    return std::max(bytes.size() + size_in_bytes, bytes.capacity()) - bytes.capacity();
  };
  const bool needs_chunk = !place && (chunks_.empty() || lack_of(chunks_.back().bytes_) != 0);
  const size_t growth = needs_chunk ? std::max(chunk_size_in_bytes, size_in_bytes) : place ? lack_of(*place->bytes) : 0;
  if (used_bytes_ + growth > limit_in_bytes_) return std::nullopt;
  if (place) {
    place->bytes->reserve(place->bytes->capacity() + growth);
  } else {
    if (needs_chunk) {
      EventChunk chunk;
      chunk.bytes_.reserve(growth);
      chunks_.push_back(std::move(chunk));
      changed_.notify_one();
    }
    chunks_.back().latest_time_ = time_in_nanoseconds;
    place = {&chunks_.back().bytes_, chunks_.back().bytes_.size()};
  }
  used_bytes_ += growth;
  place->bytes->insert(place->bytes->begin() + static_cast<ptrdiff_t>(place->offset), size_in_bytes, 0);
  return place;
}

void EventBuffer::append(Event event) noexcept {
  const std::lock_guard lock(mutex_);
  int64_t& time = event.time_in_nanoseconds;
  if (time == 0) time = event_time_in_nanoseconds();
  event.dropped_before = dropped_count_++;
  if (event.payload.size() > largest_payload_in_bytes) return;
  const StoredHeader header{event, static_cast<uint32_t>(event.stack.size()),
                            static_cast<uint32_t>(event.payload.size())};
  try {
    const std::optional<Place> place = make_room(time, header.whole_size());
    if (!place) return;
    auto* stored = new (&(*place->bytes)[place->offset]) StoredHeader(header);
    FrameId* frames_end = std::ranges::copy(event.stack, reinterpret_cast<FrameId*>(stored + 1)).out;
    std::ranges::copy(event.payload, reinterpret_cast<uint8_t*>(frames_end));
    dropped_count_ = 0;
  } catch (const std::bad_alloc&) {
    // It stays counted as dropped.
  }
}

std::optional<EventChunk> EventBuffer::take() {
  const std::lock_guard lock(mutex_);
  if (chunks_.empty()) return std::nullopt;
  EventChunk chunk = std::move(chunks_.front());
  chunks_.pop_front();
  used_bytes_ -= chunk.bytes_.capacity();
  return chunk;
}

size_t EventBuffer::chunk_count() const {
  const std::lock_guard lock(mutex_);
  return chunks_.size();
}

uint32_t EventBuffer::dropped_count() const {
  const std::lock_guard lock(mutex_);
  return dropped_count_;
}

bool EventBuffer::wait(size_t chunk_count, std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  const auto is_over = [&] { return chunks_.size() >= chunk_count || is_woken_; };
  if (timeout.count() >= 0) return changed_.wait_for(lock, timeout, is_over);
  changed_.wait(lock, is_over);
  return true;
}

void EventBuffer::wake() {
  const std::lock_guard lock(mutex_);
  is_woken_ = true;
  changed_.notify_one();
}

}  // namespace hunch::runtime
