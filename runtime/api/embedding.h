#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "runtime/api/handle_table.h"
#include "runtime/api/main_thread.h"
#include "runtime/api/pause_listener.h"
#include "runtime/include/hunch.h"
#include "runtime/runtime.h"
#include "vm/execution/host.h"
#include "vm/metadata/token.h"

namespace hunch::vm {
class LoadContext;
}

namespace hunch::runtime::api {

// The loader has no record for a property.
struct Property {
  vm::Type* owner;
  vm::Token token;
  std::string_view name;
  vm::Method* getter = nullptr;
  vm::Method* setter = nullptr;

  std::string display_name() const;
};

// What a HunchRuntime stands for: a runtime, and all that its host has been given or has registered.
class Embedding final : public vm::Host {
 public:
  // A C function from hunch_get_function. It is forgotten when its context unloads.
  struct Function {
    vm::Method* method;
    size_t uses = 0;
    Handle anchor = 0;  // Keeps the context loaded while there are uses.
  };

  struct Resolver {
    HunchContext* context;
    HunchResolver function;
    void* data;
  };

  Embedding(std::unique_ptr<Runtime> runtime, const HunchOptions& options);
  ~Embedding() override;

  // The one handle of an assembly, a type or a member, which lives in `context`. Managed mode.
  Handle intern(HandleKind kind, void* record, vm::LoadContext& context);

  vm::HostFunction find_function(vm::Method* extern_method) override;
  vm::Assembly* resolve_assembly(vm::LoadContext& context, const vm::AssemblyName& name) override;
  void log(const std::string& message, bool is_fatal) override;
  void silence() { log_ = nullptr; }

  const Handle handle = new_stamp(HandleKind::Runtime);
  std::unique_ptr<Runtime> runtime;
  vm::World& world;
  HandleTable handles;
  PauseListener pause_listener;
  MainThread main_thread{*this};
  std::timed_mutex stop_mutex;  // Held while a context is being stopped.

  // Guards the tables below. Nothing that loads or collects is done under it, and unloading takes it.
  std::mutex mutex;
  std::unordered_map<const void*, Handle> interned;
  std::map<std::pair<vm::Type*, vm::Token>, Property> properties;
  std::unordered_set<Handle> untaken_exceptions;
  std::unordered_map<const void*, Function> functions;  // By address.
  std::unordered_map<const vm::Method*, const void*> function_addresses;
  std::map<std::string, std::map<std::string, vm::HostFunction>> host_functions;  // By name, then by signature.
  std::unordered_map<const vm::LoadContext*, Resolver> resolvers;
  std::unordered_set<HunchContext*> stopped_contexts;

 private:
  std::atomic<HunchLog> log_;
  void* const log_data_;
};

// Fills in what machine code calls.
vm::Host::Helpers host_helpers();

}  // namespace hunch::runtime::api
