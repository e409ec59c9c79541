#include "runtime/diagnostics/rundown.h"

#include <set>

#include "runtime/events/tracing.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

std::vector<Payload> describe_assemblies(vm::World& world, std::set<ModuleName>& modules) {
  const vm::Unloader::Postponement keeps_them(*world.unloader);
  std::vector<vm::Assembly*> assemblies = world.loaded_assemblies();
  {
    const vm::ManagedScope managed;
    for (const vm::LoadContext* context : world.unloader->live_contexts()) {
      for (vm::Assembly* assembly : context->assemblies()) assemblies.push_back(assembly);
    }
  }
  std::vector<Payload> events;
  for (vm::Assembly* assembly : assemblies) {
    modules.insert(ModuleName::of(*assembly));
    events.push_back(assembly_load_event(*assembly));
  }
  return events;
}

}  // namespace

void run_down(Tracing& tracing, uint64_t keywords, FunctionRef<void(const EventType&, const Payload&)> write) {
  if (keywords == 0) return;
  const auto add = [&](KnownEvent event, const Payload& payload) {
    const EventType& type = tracing.pipe.type_of(event);
    if ((type.keywords & keywords) != 0) write(type, payload);
  };
  add(KnownEvent::RundownStart, Payload::of(runtime_instance));
  std::set<ModuleName> modules;
  for (FrameId frame = 0, count = tracing.frames.method_count(); frame < count; frame++) {
    const MethodName name = tracing.frames.name_of(frame);
    const uint64_t address = FrameTable::made_up_address(frame);
    add(KnownEvent::RundownMethod, name.load_event(address, address, FrameTable::made_up_size_in_bytes));
    modules.insert(name.module);
  }
  const std::vector<Payload> assemblies = describe_assemblies(tracing.world, modules);
  for (const ModuleName& module : modules) add(KnownEvent::RundownModule, module.load_event());
  for (const Payload& assembly : assemblies) add(KnownEvent::RundownAssembly, assembly);
  add(KnownEvent::RundownEnd, Payload::of(runtime_instance));
}

}  // namespace hunch::runtime
