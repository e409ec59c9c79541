#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/events/event_buffer.h"
#include "runtime/events/known_events.h"
#include "runtime/events/session_request.h"

namespace hunch::runtime {

// One reader's choice of events, and those that wait for it.
struct Session {
  Session(uint64_t id, SessionRequest request)
      : id(id), request(std::move(request)), buffer(size_t{this->request.buffer_in_megabytes} << 20) {}

  bool admits(const EventType& type) const {
    const ProviderRequest* wanted = request.find(*type.provider);
    return wanted != nullptr && wanted->admits(type);
  }

  // Adds an event of the calling thread, for this session alone and whatever it asked for.
  void add(const EventType& type, const Payload& payload);

  const uint64_t id;  // Never 0.
  const SessionRequest request;
  const std::chrono::system_clock::time_point start_date = std::chrono::system_clock::now();
  const int64_t start_time_in_nanoseconds = event_time_in_nanoseconds();
  EventBuffer buffer;
  // Until it has its snapshot, which its reader takes to be the first full collection.
  std::atomic<bool> is_muted = request.wants_heap_snapshot;
  std::optional<EventChunk> chunk_being_read;  // By CoreLib, which takes one event at a time.
};

// Carries each event to the sessions that want it. Any thread may call any function, in either mode: no lock here is
// held while a thread waits for a reader or a collection. Until its first session it holds next to nothing.
class EventPipe {
 public:
  static constexpr size_t most_sessions = 64;

  // Keeps `has_sessions` up to date.
  explicit EventPipe(std::atomic<bool>& has_sessions) : has_sessions_(has_sessions) {}

  // Equal names and equal definitions get the same record, so sources that come and go take no more room.
  const std::string& provider_named(std::string_view name);
  const EventType& define(EventDefinition definition);

  // Null if there are too many sessions.
  std::shared_ptr<Session> open(SessionRequest request);
  void close(const Session& session);
  std::shared_ptr<Session> find(uint64_t id) const;
  uint64_t opened_count() const { return opened_count_.load(std::memory_order_relaxed); }

  // Null unless some session wants that event.
  const EventType* wanted(KnownEvent event) const {
    if (!has_sessions_.load(std::memory_order_acquire)) return nullptr;
    return type_of(event).sessions.load(std::memory_order_relaxed) != 0 ? &type_of(event) : nullptr;
  }

  // A session has been opened.
  const EventType& type_of(KnownEvent event) const { return *known_[static_cast<size_t>(event)]; }

  bool wants_stack(const EventType& type) const { return type.has_stack && (type.sessions & stack_sessions_) != 0; }
  void write(const Event& event) noexcept;

 private:
  using TypesByDescription = std::map<std::vector<uint8_t>, EventType>;

  EventType& find_or_add(EventDefinition definition);
  void choose_sessions(EventType& type) const;
  void note_change_of_sessions();

  std::atomic<bool>& has_sessions_;
  std::atomic<uint64_t> stack_sessions_ = 0;
  std::atomic<uint64_t> opened_count_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, TypesByDescription, std::less<>> providers_;
  std::vector<const EventType*> known_;
  std::array<std::shared_ptr<Session>, most_sessions> sessions_;
};

// The system's id of the calling thread.
uint32_t current_thread_id();

}  // namespace hunch::runtime
