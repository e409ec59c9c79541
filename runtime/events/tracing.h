#pragma once

#include <functional>

#include "base/function_ref.h"
#include "gc/reports.h"
#include "runtime/events/event_pipe.h"
#include "runtime/events/frame_table.h"
#include "runtime/events/managed_sources.h"
#include "runtime/events/sampler.h"
#include "vm/objects/observer.h"

namespace hunch::runtime {

// A runtime's events: who makes them, and the pipe that they go into. docs/diagnostics.md has the whole of it.
//
//   EventSources, the VM, the heap, the JIT, the sampler --> EventPipe --> a buffer for each session --> its reader
//
// A reader is a stream of nettrace (runtime/diagnostics/), or CoreLib on behalf of EventListeners.
class Tracing final : public vm::Observer, private Sampler::Sink, private gc::PauseObserver {
 public:
  // Becomes the world's observer.
  explicit Tracing(vm::World& world);
  ~Tracing() override;

  static Tracing& of(vm::World& world);

  // Writes an event of the calling thread, if a session wants it. One that cannot be made is left out.
  template <typename MakePayload>
  void emit(KnownEvent event, const MakePayload& make_payload) noexcept {
    if (const EventType* type = pipe.wanted(event)) [[unlikely]]
      write(*type, make_payload);
  }

  // The activity is the thread's own unless it is given.
  void write(const EventType& type, FunctionRef<Payload()> make_payload, const Guid* activity = nullptr,
             const Guid* related_activity = nullptr) noexcept;

  // Sets going, and stops, whatever makes the events of a stream's session. The thread is attached.
  void start_sources(const std::shared_ptr<Session>& session);
  void stop_sampling(const Session& session);

  // A pause's events come when it is over, but belong before those that were written during it. So a reader that has
  // both waits here before it takes any. The thread is attached.
  void wait_for_events_of_pause(const Session& session) const;

  void assembly_loaded(vm::Assembly& assembly) noexcept;

  vm::Object* allocated(vm::Object* object, size_t size_in_bytes) noexcept override;
  void exception_thrown(vm::Object* exception, bool is_rethrow) noexcept override;
  void contention_began(vm::Object* object, uint32_t owner_id) noexcept override;
  void contention_ended(std::chrono::nanoseconds duration) noexcept override;

  vm::World& world;
  EventPipe pipe{is_listening};
  FrameTable frames{world};
  ManagedSources sources{world, pipe};
  Sampler sampler{world};

  // Tells a new session what the JIT did before it began.
  std::function<void(Session&)> recall_compilations;

 private:
  void take(const Sampler::Sample& sample) override;
  void pause_ended(const gc::CollectionRecord& record) override;

  std::atomic<uint64_t> reported_pause_count_ = 0;
};

Payload collection_start_event(uint64_t index, int generation, gc::Cause cause);
Payload collection_end_event(uint64_t index, int generation);

}  // namespace hunch::runtime
