#include "runtime/events/event_pipe.h"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include "vm/threads/thread_details.h"

namespace hunch::runtime {

uint32_t current_thread_id() {
  const vm::Thread* thread = vm::Thread::current_or_null();
  return thread != nullptr ? thread->details().native_id : gettid();
}

void Session::add(const EventType& type, const Payload& payload) {
  buffer.append({{&type, current_thread_id()}, {}, payload.bytes()});
}

const std::string& EventPipe::provider_named(std::string_view name) {
  const std::lock_guard lock(mutex_);
  return providers_.try_emplace(std::string(name)).first->first;
}

const EventType& EventPipe::define(EventDefinition definition) {
  const std::lock_guard lock(mutex_);
  return find_or_add(std::move(definition));
}

EventType& EventPipe::find_or_add(EventDefinition definition) {
  auto& [provider, types] = *providers_.try_emplace(std::string(definition.provider)).first;
  EventType& type = types[definition.description];
  if (type.provider != nullptr) return type;
  type.provider = &provider;
  type.id = definition.id;
  type.keywords = definition.keywords;
  type.level = definition.level;
  type.has_stack = definition.has_stack;
  type.description = std::move(definition.description);
  choose_sessions(type);
  return type;
}

void EventPipe::choose_sessions(EventType& type) const {
  uint64_t chosen = 0;
  for (size_t slot = 0; slot < most_sessions; slot++) {
    if (sessions_[slot] && sessions_[slot]->admits(type)) chosen |= uint64_t{1} << slot;
  }
  type.sessions = chosen;
}

void EventPipe::note_change_of_sessions() {
  for (auto& [provider, types] : providers_) {
    for (auto& [description, type] : types) choose_sessions(type);
  }
  uint64_t with_stacks = 0;
  for (size_t slot = 0; slot < most_sessions; slot++) {
    if (sessions_[slot] && sessions_[slot]->request.wants_stacks) with_stacks |= uint64_t{1} << slot;
  }
  stack_sessions_ = with_stacks;
  has_sessions_ = std::ranges::any_of(sessions_, [](const auto& session) { return session != nullptr; });
}

std::shared_ptr<Session> EventPipe::open(SessionRequest request) {
  const std::lock_guard lock(mutex_);
  while (known_.size() < static_cast<size_t>(KnownEvent::Count))
    known_.push_back(&find_or_add(definition_of(static_cast<KnownEvent>(known_.size()))));
  const auto slot = std::ranges::find(sessions_, nullptr);
  if (slot == sessions_.end()) return nullptr;
  *slot = std::make_shared<Session>(++opened_count_, std::move(request));
  note_change_of_sessions();
  return *slot;
}

void EventPipe::close(const Session& session) {
  const std::lock_guard lock(mutex_);
  for (std::shared_ptr<Session>& slot : sessions_) {
    if (slot.get() == &session) slot = nullptr;
  }
  note_change_of_sessions();
}

std::shared_ptr<Session> EventPipe::find(uint64_t id) const {
  const std::lock_guard lock(mutex_);
  const auto slot = std::ranges::find_if(sessions_, [&](const auto& session) { return session && session->id == id; });
  return slot != sessions_.end() ? *slot : nullptr;
}

void EventPipe::write(const Event& event) noexcept {
  const std::lock_guard lock(mutex_);
  for (uint64_t left = event.type->sessions; left != 0; left &= left - 1) {
    Session* session = sessions_[std::countr_zero(left)].get();
    if (session == nullptr || session->is_muted) continue;
    session->buffer.append({event, session->request.wants_stacks ? event.stack : std::span<FrameId>(), event.payload});
  }
}

}  // namespace hunch::runtime
