#include "runtime/events/event_buffer.h"

#include <gmock/gmock.h>

namespace hunch::runtime {
namespace {

using ::testing::ElementsAre;

void append(EventBuffer& buffer, uint8_t mark, size_t size_in_bytes, int64_t time = 0) {
  const std::vector<uint8_t> payload(size_in_bytes, mark);
  buffer.append({{.time_in_nanoseconds = time}, {}, payload});
}

// Each event as its mark, after a dash for each that was dropped.
std::vector<std::string> take_chunks(EventBuffer& buffer) {
  std::vector<std::string> chunks;
  while (std::optional<EventChunk> chunk = buffer.take()) {
    std::string& marks = chunks.emplace_back();
    while (const std::optional<Event> event = chunk->next())
      marks += std::string(event->dropped_before, '-') + static_cast<char>(event->payload.back());
  }
  return chunks;
}

TEST(EventBuffer, CountsWhatFindsNoRoom) {
  EventBuffer buffer(128 << 10);
  for (const char mark : std::string("abcdefg")) append(buffer, mark, 30000);
  EXPECT_EQ(buffer.dropped_count(), 3U);
  EXPECT_THAT(take_chunks(buffer), ElementsAre("ab", "cd"));
  append(buffer, 'h', EventBuffer::largest_payload_in_bytes + 1);
  append(buffer, 'i', EventBuffer::largest_payload_in_bytes);
  EXPECT_THAT(take_chunks(buffer), ElementsAre("----i"));
  EXPECT_EQ(buffer.dropped_count(), 0U);
}

TEST(EventBuffer, PutsAnEarlierEventInItsPlace) {
  EventBuffer buffer(1 << 20);
  for (const char mark : std::string("bdfh")) append(buffer, mark, 30000, mark);
  for (const char mark : std::string("gca")) append(buffer, mark, 9000, mark);
  append(buffer, 'D', 1, 'd');
  EXPECT_THAT(take_chunks(buffer), ElementsAre("abcd", "Dfgh"));
}

}  // namespace
}  // namespace hunch::runtime
