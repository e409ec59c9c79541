#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/function_ref.h"
#include "vm/metadata/element_type.h"
#include "vm/types/core_types.h"

namespace hunch::gc {
class Heap;
}

namespace hunch::vm {

class Assembly;
class ClassInitializer;
class CodeServices;
class Containment;
class Debugger;
class ExceptionSupport;
class Finalizer;
class Host;
class InternedStrings;
class LoadContext;
class Method;
class Module;
class MajorNotices;
class MonitorTable;
class ReferenceLog;
class Suspension;
class ThreadRegistry;
class Type;
class UnloadCleanups;
class Unloader;
class WaitableTable;
class World;
struct AssemblyName;
struct InteropServices;
struct Object;
struct ProgramSettings;

// How the loader reaches the parts of binding that are managed code. No lock is held during these calls.
struct BinderHooks {
  // Asked when a context does not know a name. Returns null if the program does not either.
  Assembly* (*resolve)(LoadContext& context, const AssemblyName& name, Assembly* requester) = nullptr;
  // Called before the loader opens a trusted assembly of its own accord. It may throw a provisional Failure.
  void (*will_load)(World& world) = nullptr;
  void (*loaded)(Assembly* assembly) = nullptr;
  // Gives the program a chance to finish a type that it is still building.
  void (*need_unfinished_type)(Module& module, uint32_t type_def) = nullptr;
  // Loads the type that an [UnsafeAccessorType] on `accessor` spells out.
  Type* (*resolve_type_name)(std::string_view name, Method* accessor) = nullptr;
};

// The root of one runtime's managed state.
class World {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  // The other parts of the runtime. Whoever makes the World owns them and sets these before managed code runs.
  const void* compile_stub = nullptr;  // Set before any Method exists.
  const void* resolve_stub = nullptr;  // Set before any Type loads.
  gc::Heap* heap = nullptr;
  ProgramSettings* settings = nullptr;
  Suspension* suspension = nullptr;
  InternedStrings* interned_strings = nullptr;
  CodeServices* code = nullptr;
  Unloader* unloader = nullptr;
  ExceptionSupport* exception_support = nullptr;
  ThreadRegistry* threads = nullptr;
  MajorNotices* major_notices = nullptr;
  MonitorTable* monitors = nullptr;
  WaitableTable* waitables = nullptr;
  ClassInitializer* class_initializer = nullptr;
  Finalizer* finalizer = nullptr;
  InteropServices* interop = nullptr;
  Host* host = nullptr;                // Null unless the runtime is embedded.
  Containment* containment = nullptr;  // Null if the program is the master of its process.
  std::atomic<Debugger*> debugger = nullptr;
  BinderHooks binder_hooks;
  void (*before_first_instance)(Type* type) = nullptr;  // As a type loads. Threads that race each call it.
  Assembly* entry_assembly = nullptr;

  // Lets the default context bind the file's name, less its extension, to `path`. The first path for a name wins.
  // Call it before anything is loaded.
  void add_trusted_assembly(std::string path);
  const std::string* find_trusted_assembly(std::string_view simple_name) const;

  // Loads System.Private.CoreLib from the trusted assemblies. Everything below needs it.
  void load_core_library();
  Module* core_library() const { return core_library_; }

  LoadContext& default_context() const { return *default_context_; }

  // These two deal in permanent contexts. The Unloader has the collectible ones.
  LoadContext& create_context();
  std::vector<Assembly*> loaded_assemblies() const;

  uint64_t allocate_context_number() { return context_count_.fetch_add(1, std::memory_order_relaxed); }

  // The types that these return are not loaded yet: see Type::ensure_loaded().
  Type* core_type(CoreType id) {
    Type* known = core_types_[static_cast<size_t>(id)].load(std::memory_order_acquire);
    return known != nullptr ? known : find_core_type(id);
  }
  Type* primitive_type(ElementType element);  // Also Void, String, Object and TypedByRef.
  Type* find_core_type(std::string_view namespace_name, std::string_view name);  // "Outer+Inner" too. Throws TypeLoad.

  // Those of a collectible context are reused, so that no thread's table grows with the number of contexts there have
  // been.
  uint32_t allocate_thread_static_index(LoadContext& context);

  UnloadCleanups& unload_cleanups() const { return *unload_cleanups_; }
  ReferenceLog& reference_log() const { return *reference_log_; }

  // Held for a moment to publish a layout or a cache entry, and never while loading.
  std::mutex publication_mutex;

 private:
  Type* find_core_type(CoreType id);

  std::unordered_map<std::string, std::string> trusted_assemblies_;  // By lower-case simple name.
  std::atomic<uint64_t> context_count_ = 0;
  std::unique_ptr<UnloadCleanups> unload_cleanups_;
  std::unique_ptr<ReferenceLog> reference_log_;
  mutable std::mutex contexts_mutex_;
  std::vector<std::unique_ptr<LoadContext>> contexts_;
  LoadContext* default_context_;
  Module* core_library_ = nullptr;
  std::array<std::atomic<Type*>, static_cast<size_t>(CoreType::Count)> core_types_{};
  std::mutex thread_statics_mutex_;
  uint32_t thread_static_count_ = 0;
  std::vector<uint32_t> spare_thread_static_indexes_;
};

}  // namespace hunch::vm
