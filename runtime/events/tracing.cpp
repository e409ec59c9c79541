#include "runtime/events/tracing.h"

#include <cerrno>

#include "gc/heap.h"
#include "runtime/events/heap_snapshot.h"
#include "vm/failure.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"
#include "vm/program_settings.h"
#include "vm/threads/thread_details.h"

namespace hunch::runtime {

Tracing::Tracing(vm::World& world) : world(world) {
  world.heap->add_observer(*this);
  world.settings->observer = this;
}

Tracing::~Tracing() {
  sampler.stop();
  world.heap->remove_observer(*this);
  world.settings->observer = nullptr;
}

Tracing& Tracing::of(vm::World& world) { return static_cast<Tracing&>(*world.settings->observer); }

void Tracing::write(const EventType& type, FunctionRef<Payload()> make_payload, const Guid* activity,
                    const Guid* related_activity) noexcept {
  const int saved_errno = errno;
  try {
    const vm::ManagedCodeBan ban;
    const Payload payload = make_payload();
    const std::vector<FrameId> stack = pipe.wants_stack(type) ? frames.current_stack() : std::vector<FrameId>();
    Event event{{&type, current_thread_id()}, stack, payload.bytes()};
    if (const vm::Thread* thread = vm::Thread::current_or_null()) event.activity = thread->details().activity_id;
    if (activity != nullptr) event.activity = *activity;
    if (related_activity != nullptr) event.related_activity = *related_activity;
    pipe.write(event);
  } catch (...) {
    // The program must not notice that it is being watched.
  }
  errno = saved_errno;
}

void Tracing::start_sources(const std::shared_ptr<Session>& session) {
  if (session->is_muted) take_heap_snapshot(*this, *session);
  session->is_muted = false;
  sources.add_session(session);
  if (recall_compilations) recall_compilations(*session);
  if (session->admits(pipe.type_of(KnownEvent::ThreadSample))) sampler.add(*this);
}

void Tracing::stop_sampling(const Session& session) {
  if (session.admits(pipe.type_of(KnownEvent::ThreadSample))) sampler.remove(*this);
}

void Tracing::take(const Sampler::Sample& sample) {
  enum class Kind : uint32_t { External = 1, Managed = 2 };
  const std::vector<FrameId> stack = frames.resolve(sample.addresses, FrameTable::Misses::Hidden);
  if (stack.empty()) return;
  const Payload payload = Payload::of(sample.is_managed ? Kind::Managed : Kind::External);
  pipe.write({{&pipe.type_of(KnownEvent::ThreadSample), sample.thread_id}, stack, payload.bytes()});
}

}  // namespace hunch::runtime
