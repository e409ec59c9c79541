#pragma once

#include <unordered_map>
#include <vector>

#include "runtime/events/event_pipe.h"

namespace hunch::runtime {

// Encodes a session in version 4 of the nettrace format, with the tags of version 5. NetTraceFormat_v5.md in
// microsoft/perfview describes it.
//
// A session's events are in order already, so they all count as captured by one thread, with one run of sequence
// numbers. Each chunk becomes a group of blocks that ends in a sequence point, at which a reader shows what it has.
class NettraceWriter {
 public:
  // Starts the stream.
  explicit NettraceWriter(const Session& session);

  void add(EventChunk chunk);
  // With the number of events that were dropped after the last.
  void finish(uint32_t dropped_count);

  // The bytes that have been made since the last call.
  std::vector<uint8_t> take();

 private:
  class EventBlock;

  uint32_t number_of(const EventType& type, int64_t time, EventBlock& definitions);
  void begin_object(std::string_view type, uint32_t version);
  void add_block(std::string_view type, vm::Bytes contents);
  void add_sequence_point(int64_t time);

  Payload output_;
  size_t taken_bytes_ = 0;
  int64_t latest_time_ = 0;
  uint32_t sequence_ = 0;  // Dropped events are numbered too, which is how a reader counts them.
  std::unordered_map<const EventType*, uint32_t> type_numbers_;
};

}  // namespace hunch::runtime
