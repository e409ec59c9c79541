#include "runtime/events/managed_sources.h"

#include <algorithm>

#include "gc/heap.h"
#include "vm/exceptions/guarded.h"
#include "vm/execution/invoke.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/objects/fields.h"
#include "vm/objects/root.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

// CoreLib's EVENT_FILTER_DESCRIPTOR.
struct FilterDescriptor {
  const char* bytes;
  uint32_t size;
  uint32_t command;
};

// The runtime's own source has hundreds of events to describe when it is enabled, and writes only these.
bool concerns_managed_code(const ProviderRequest* request) {
  using namespace keyword;
  if (request == nullptr) return false;
  if (request->name == provider::runtime)
    return (request->keywords & (contention | threading | thread_transfer | waits)) != 0;
  return request->name != provider::sampler && request->name != provider::rundown && request->name != provider::hunch;
}

bool concerns_managed_code(const Session& session) {
  return std::ranges::any_of(session.request.providers,
                             [](const ProviderRequest& request) { return concerns_managed_code(&request); });
}

// A source that fails, or a runtime that is shutting down, is no reason to give up the session.
void ignoring_exceptions(FunctionRef<void()> run) {
  const vm::ManagedScope managed;
  try {
    run();
  } catch (...) {
    vm::take_pending_exception();
  }
}

}  // namespace

void ManagedSources::create_default_sources() const {
  // A trimmed class library may lack them.
  vm::Type* source = world_.core_library()->find_type({"System.Diagnostics.Tracing", "EventSource"});
  if (vm::Method* create = source != nullptr ? source->try_find_method("InitializeDefaultEventSources", 0) : nullptr)
    vm::call(create);
}

void ManagedSources::start() {
  std::unique_lock lock(mutex_);
  is_started_ = true;
  if (sessions_.empty()) return;
  lock.unlock();
  ignoring_exceptions([&] { create_default_sources(); });
}

void ManagedSources::add(vm::Object* provider, std::string_view name) {
  auto* implementation = vm::field<vm::Object*>(provider, "_eventProvider");
  if (implementation->type->name() != "EventPipeEventProvider") return;  // Each source has one for ETW too.
  intptr_t& handle = vm::field<intptr_t>(implementation, "_provHandle");
  const Registration made{&pipe_.provider_named(name), world_.heap->new_handle(gc::HandleKind::Weak, provider)};

  std::unique_lock lock(mutex_);
  const intptr_t registration = handle = ++last_registration_;
  registrations_[registration] = made;
  const std::vector sessions = sessions_;
  lock.unlock();
  for (const auto& session : sessions) {
    if (concerns_managed_code(session->request.find(name))) tell(registration, *session, true);
  }
}

void ManagedSources::remove(intptr_t registration) {
  std::unique_lock lock(mutex_);
  const auto removed = registrations_.extract(registration);
  lock.unlock();
  if (removed) world_.heap->free_handle(removed.mapped().provider);
}

const std::string* ManagedSources::provider_of(intptr_t registration) const {
  const std::lock_guard lock(mutex_);
  const auto known = registrations_.find(registration);
  return known != registrations_.end() ? known->second.name : nullptr;
}

std::vector<intptr_t> ManagedSources::wanted_by(const Session& session) const {
  std::vector<intptr_t> wanted;
  for (const auto& [number, registration] : registrations_) {
    if (concerns_managed_code(session.request.find(*registration.name))) wanted.push_back(number);
  }
  return wanted;
}

// A source has one level and one set of keywords, so it hears the sum of what all sessions want, but the arguments of
// the one that is starting. A session's id of 0 tells it that one is ending.
void ManagedSources::tell(intptr_t registration, const Session& session, bool is_starting) {
  std::unique_lock lock(mutex_);
  const auto known = registrations_.find(registration);
  if (known == registrations_.end()) return;
  const std::string& name = *known->second.name;
  const vm::Root<> provider(static_cast<vm::Object*>(known->second.provider->target));
  bool is_enabled = false;
  uint64_t keywords = 0;
  EventLevel level = EventLevel::Always;
  for (const auto& other : sessions_) {
    const ProviderRequest* request = other->request.find(name);
    if (request == nullptr) continue;
    is_enabled = true;
    keywords |= request->keywords;
    level = std::max(level, std::min(request->least_important_level(), EventLevel::Verbose));
  }
  lock.unlock();
  if (provider == nullptr) return;

  const std::string arguments = is_starting ? session.request.find(name)->separated_arguments() : "";
  const FilterDescriptor filter{arguments.data(), static_cast<uint32_t>(arguments.size()), 0};
  const uint64_t session_id = is_starting ? session.id : 0;
  const vm::Root<> implementation(vm::field<vm::Object*>(provider, "_eventProvider"));
  vm::Method* callback = implementation->type->find_method("ProviderCallback");
  vm::call(callback, implementation.get(), provider.get(), &session_id, is_enabled, level, keywords, uint64_t{0},
           arguments.empty() ? nullptr : &filter);
}

void ManagedSources::tell_all(const Session& session, const std::vector<intptr_t>& registrations, bool is_starting) {
  for (const intptr_t registration : registrations)
    ignoring_exceptions([&] { tell(registration, session, is_starting); });
}

void ManagedSources::add_session(const std::shared_ptr<const Session>& session) {
  if (!concerns_managed_code(*session)) return;
  const vm::NativeScope blocking;
  const std::lock_guard in_order(commands_mutex_);
  std::unique_lock lock(mutex_);
  sessions_.push_back(session);
  const std::vector<intptr_t> wanted = wanted_by(*session);
  const bool can_run_code = is_started_;
  lock.unlock();
  tell_all(*session, wanted, true);
  if (can_run_code) ignoring_exceptions([&] { create_default_sources(); });
}

void ManagedSources::remove_session(const Session& session) {
  if (!concerns_managed_code(session)) return;
  const vm::NativeScope blocking;
  const std::lock_guard in_order(commands_mutex_);
  std::unique_lock lock(mutex_);
  if (std::erase_if(sessions_, [&](const auto& other) { return other.get() == &session; }) == 0) return;
  const std::vector<intptr_t> wanted = wanted_by(session);
  lock.unlock();
  tell_all(session, wanted, false);
}

}  // namespace hunch::runtime
