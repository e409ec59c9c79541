#include "runtime/diagnostics/nettrace_writer.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/os_limits.h"
#include "runtime/events/frame_table.h"
#include "runtime/events/sampler.h"

namespace hunch::runtime {
namespace {

enum class Tag : uint8_t { Null = 1, BeginObject = 5, EndObject = 6 };

constexpr uint64_t capturing_thread = 1;

void add_counted(Payload& output, std::string_view text) {
  output.add(static_cast<uint32_t>(text.size()));
  output.append(vm::as_bytes(text));
}

// Numbers each distinct stack from 1, which leaves 0 for none.
class StackBlock {
 public:
  uint32_t number_of(std::span<const FrameId> stack) {
    if (stack.empty()) return 0;
    const auto [entry, is_new] =
        numbers_.try_emplace({reinterpret_cast<const char*>(stack.data()), stack.size_bytes()}, numbers_.size() + 1);
    if (!is_new) return entry->second;
    contents_.add(static_cast<uint32_t>(stack.size() * sizeof(uint64_t)));
    // Like a return address, it lies inside its method.
    for (const FrameId frame : stack) contents_.add(FrameTable::made_up_address(frame) + 1);
    contents_.overwrite(sizeof(uint32_t), entry->second);
    return entry->second;
  }

  vm::Bytes bytes() const { return numbers_.empty() ? vm::Bytes() : contents_.bytes(); }

 private:
  std::unordered_map<std::string_view, uint32_t> numbers_;
  Payload contents_ = Payload::of(uint32_t{1}, uint32_t{0});  // The first number, and the count.
};

}  // namespace

// Each header leaves out what the one before it has said.
class NettraceWriter::EventBlock {
 public:
  // A definition is an event of type 0.
  void add(uint32_t type, uint32_t stack, uint32_t sequence, const EventHeader& event, vm::Bytes payload) {
    if (is_empty_) contents_.overwrite(first_time_offset, event.time_in_nanoseconds);
    contents_.overwrite(first_time_offset + sizeof(int64_t), event.time_in_nanoseconds);
    const uint32_t dropped = sequence - std::exchange(last_sequence_, sequence) - 1;
    const size_t flags_offset = contents_.size();
    uint8_t flags = is_sorted;
    contents_.add(flags);
    const auto has = [&](uint8_t flag, bool differs) {
      flags |= differs ? flag : 0;
      return differs;
    };
    if (has(0x1, type != last_type_)) add_number(type);
    if (has(0x2, type != 0 && (is_empty_ || dropped != 0))) {
      add_number(dropped);
      add_number(capturing_thread);
      add_number(0);  // The processor.
    }
    if (has(0x4, event.thread_id != last_.thread_id)) add_number(event.thread_id);
    if (has(0x8, stack != last_stack_)) add_number(stack);
    add_number(event.time_in_nanoseconds - last_.time_in_nanoseconds);
    if (has(0x10, event.activity != last_.activity)) contents_.add(event.activity);
    if (has(0x20, event.related_activity != last_.related_activity)) contents_.add(event.related_activity);
    if (has(0x80, payload.size() != last_size_)) add_number(payload.size());
    contents_.overwrite(flags_offset, flags);
    contents_.append(payload);
    last_ = event;
    last_type_ = type;
    last_stack_ = stack;
    last_size_ = payload.size();
    is_empty_ = false;
  }

  vm::Bytes bytes() const { return is_empty_ ? vm::Bytes() : contents_.bytes(); }

 private:
  static constexpr uint16_t header_size = 20;
  static constexpr uint16_t has_short_headers = 1;
  static constexpr size_t first_time_offset = 4;
  static constexpr uint8_t is_sorted = 0x40;

  void add_number(uint64_t number) {
    for (; number >= 0x80; number >>= 7) contents_.add(static_cast<uint8_t>(number | 0x80));
    contents_.add(static_cast<uint8_t>(number));
  }

  Payload contents_ = Payload::of(header_size, has_short_headers, int64_t{0}, int64_t{0});
  EventHeader last_{};
  uint32_t last_sequence_ = 0;
  uint32_t last_type_ = 0;
  uint32_t last_stack_ = 0;
  size_t last_size_ = 0;
  bool is_empty_ = true;
};

NettraceWriter::NettraceWriter(const Session& session) {
  using namespace std::chrono;
  output_.append(vm::as_bytes("Nettrace"));
  add_counted(output_, "!FastSerialization.1");
  begin_object("Trace", 4);
  const std::time_t start = system_clock::to_time_t(session.start_date);
  std::tm date{};
  gmtime_r(&start, &date);
  const int millisecond = duration_cast<milliseconds>(session.start_date.time_since_epoch()).count() % 1000;
  for (const int part : {date.tm_year + 1900, date.tm_mon + 1, date.tm_wday, date.tm_mday, date.tm_hour, date.tm_min,
                         date.tm_sec, millisecond})
    output_.add(static_cast<uint16_t>(part));
  output_.add(session.start_time_in_nanoseconds, int64_t{std::nano::den}, uint32_t{sizeof(void*)}, getpid(),
              static_cast<uint32_t>(os::processor_count()), static_cast<uint32_t>(nanoseconds(Sampler::period).count()),
              Tag::EndObject);
}

void NettraceWriter::begin_object(std::string_view type, uint32_t version) {
  output_.add(Tag::BeginObject, Tag::BeginObject, Tag::Null, version, version);
  add_counted(output_, type);
  output_.add(Tag::EndObject);
}

void NettraceWriter::add_block(std::string_view type, vm::Bytes contents) {
  if (contents.empty()) return;
  begin_object(type, 2);
  output_.add(static_cast<uint32_t>(contents.size()));
  while ((taken_bytes_ + output_.size()) % 4 != 0) output_.add(uint8_t{0});
  output_.append(contents);
  output_.add(Tag::EndObject);
}

void NettraceWriter::add_sequence_point(int64_t time) {
  add_block("SPBlock", Payload::of(time, uint32_t{1}, capturing_thread, sequence_).bytes());
}

uint32_t NettraceWriter::number_of(const EventType& type, int64_t time, EventBlock& definitions) {
  const auto [entry, is_new] = type_numbers_.try_emplace(&type, type_numbers_.size() + 1);
  if (!is_new) return entry->second;
  Payload definition = Payload::of(entry->second, *type.provider);
  definition.append(type.description);
  definitions.add(0, 0, 0, {.time_in_nanoseconds = time}, definition.bytes());
  return entry->second;
}

void NettraceWriter::add(EventChunk chunk) {
  EventBlock definitions;
  StackBlock stacks;
  EventBlock events;
  while (std::optional<Event> event = chunk.next()) {
    // One that was dated back may have missed its place.
    event->time_in_nanoseconds = latest_time_ = std::max(latest_time_, event->time_in_nanoseconds);
    sequence_ += event->dropped_before + 1;
    events.add(number_of(*event->type, event->time_in_nanoseconds, definitions), stacks.number_of(event->stack),
               sequence_, *event, event->payload);
  }
  add_block("MetadataBlock", definitions.bytes());
  add_block("StackBlock", stacks.bytes());
  add_block("EventBlock", events.bytes());
  add_sequence_point(latest_time_);
}

void NettraceWriter::finish(uint32_t dropped_count) {
  sequence_ += dropped_count;
  add_sequence_point(event_time_in_nanoseconds());
  output_.add(Tag::Null);
}

std::vector<uint8_t> NettraceWriter::take() {
  taken_bytes_ += output_.size();
  return std::exchange(output_, {}).take();
}

}  // namespace hunch::runtime
