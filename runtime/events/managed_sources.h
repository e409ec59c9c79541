#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/events/event_pipe.h"

namespace hunch::gc {
struct Handle;
}

namespace hunch::vm {
struct Object;
class World;
}  // namespace hunch::vm

namespace hunch::runtime {

// The program's EventSources. Each writes nothing until it is told that a session wants it.
//
// .NET makes its default sources (System.Runtime, the runtime's own and Metrics) before Main, for sessions to find.
// Here they wait for a session, a listener or EventSource.GetSources, so other programs do not compile their code.
class ManagedSources {
 public:
  ManagedSources(vm::World& world, EventPipe& pipe) : world_(world), pipe_(pipe) {}

  // Managed code may run from now on. Managed mode.
  void start();

  // For an EventProvider of CoreLib, which is not kept alive. Managed mode.
  void add(vm::Object* provider, std::string_view name);
  void remove(intptr_t registration);
  const std::string* provider_of(intptr_t registration) const;  // Null once it has been removed.

  // These run the sources' handlers on the calling thread, which is attached. For a session that wants only what the
  // runtime writes, they run no managed code and wait for none.
  void add_session(const std::shared_ptr<const Session>& session);
  void remove_session(const Session& session);

  // Managed mode.
  void create_default_sources() const;

 private:
  struct Registration {
    const std::string* name;
    gc::Handle* provider;
  };

  void tell_all(const Session& session, const std::vector<intptr_t>& registrations, bool is_starting);
  void tell(intptr_t registration, const Session& session, bool is_starting);
  std::vector<intptr_t> wanted_by(const Session& session) const;

  vm::World& world_;
  EventPipe& pipe_;
  std::mutex commands_mutex_;  // Keeps sessions in order. It is held across managed code, so only they wait for it.
  mutable std::mutex mutex_;
  std::map<intptr_t, Registration> registrations_;
  std::vector<std::shared_ptr<const Session>> sessions_;
  intptr_t last_registration_ = 0;
  bool is_started_ = false;
};

}  // namespace hunch::runtime
