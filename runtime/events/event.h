#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "vm/metadata/byte_writer.h"

namespace hunch::runtime {

using Guid = std::array<uint8_t, 16>;
using FrameId = uint32_t;  // See FrameTable.

// The lower the level, the more important the event.
enum class EventLevel : uint32_t { Always = 0, Error = 2, Informational = 4, Verbose = 5 };

// One kind of event. It lasts as long as its EventPipe.
struct EventType {
  const std::string* provider;  // The address of its name stands for the provider.
  uint32_t id;
  uint64_t keywords;
  EventLevel level;
  bool has_stack;
  std::vector<uint8_t> description;    // As nettrace has it after the provider's name.
  std::atomic<uint64_t> sessions = 0;  // A bit for each that wants it.
};

struct EventHeader {
  const EventType* type;
  uint32_t thread_id;           // The system's.
  uint32_t dropped_before;      // Since the event before it. The buffer sets this.
  int64_t time_in_nanoseconds;  // 0 for now, when it is written.
  Guid activity;
  Guid related_activity;
};

struct Event : EventHeader {
  std::span<const FrameId> stack;  // Newest first.
  vm::Bytes payload;
};

// On the clock of events.
int64_t event_time_in_nanoseconds();

// The fields of an event, packed. Numbers keep their size, and texts become UTF-16 that ends in a NUL.
class Payload : public vm::ByteWriter {
 public:
  Payload() = default;

  template <typename... Fields>
  static Payload of(const Fields&... fields) {
    Payload payload;
    payload.add(fields...);
    return payload;
  }

  template <typename... Fields>
  void add(const Fields&... fields) {
    (add_field(fields), ...);
  }

 private:
  void add_field(std::string_view utf8);
  void add_field(std::u16string_view text);
  void add_field(const Guid& guid) { write(guid); }

  template <typename Number>
    requires std::is_arithmetic_v<Number> || std::is_enum_v<Number>
  void add_field(Number number) {
    write(number);
  }
};

// The field of most runtime events that tells several runtimes in one process apart.
inline constexpr uint16_t runtime_instance = 0;

inline constexpr uint64_t only_domain = 1;

// An address as an event's name for a thing.
inline uint64_t id_of(const void* address) { return reinterpret_cast<uintptr_t>(address); }

}  // namespace hunch::runtime
