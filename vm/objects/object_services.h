#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "gc/heap.h"
#include "vm/objects/string_literals.h"

namespace hunch::vm {

class ClassInitializer;
class ExceptionSupport;
class Finalizer;
class MonitorTable;
class Thread;
class Unloader;
class WaitableTable;
class World;

// Values that a program sets and the runtime keeps for it.
struct ProgramSettings {
  std::atomic<int32_t> exit_code = 0;
  std::atomic<int32_t> latency_mode = 1;  // GCLatencyMode.Interactive. It is Batch if the heap is not concurrent.
  std::atomic<int32_t> large_object_compaction_mode = 1;  // GCLargeObjectHeapCompactionMode.Default.

  // What the host decided. These are set before the program starts.
  bool is_server = false;
  size_t total_memory_in_bytes = 0;  // In place of the machine's or the container's, unless 0.
  size_t high_memory_percent = 0;
  size_t default_stack_in_bytes = 0;  // 0 leaves it to ulimit -s.
  std::vector<std::string> runtime_identifiers;
  std::vector<std::string> app_folders;  // APP_PATHS.

  std::mutex environment_mutex;
  std::optional<std::vector<std::string>> environment;  // "name=value". Copied from the process's at its first use.

  std::atomic<const Thread*> exiting_thread = nullptr;  // The one that runs the handlers of ProcessExit.

  // How Environment.Exit ends the process.
  void (*exit_process)(int code) = std::quick_exit;
};

// Reports the roots on the stack of a thread that is stopped, and in its thread statics.
void visit_thread_roots(Thread& thread, gc::RootVisitor& visitor);

// A world's heap and the state that goes with its objects. To the collector, this is the VM.
class ObjectServices final : gc::Mutator {
 public:
  // Touches nothing else of `world`.
  ObjectServices(World& world, const gc::HeapOptions& options);
  ~ObjectServices() override;

  // Sets String.Empty. Call once, when CoreLib is loaded and before any managed code runs. Any mode.
  void start();

  gc::Heap& heap() { return heap_; }
  Unloader& unloader() { return *unloader_; }
  ProgramSettings& settings() { return settings_; }
  InternedStrings& interned_strings() { return interned_strings_; }
  ClassInitializer& class_initializer() { return *class_initializer_; }
  ExceptionSupport& exception_support() { return *exception_support_; }
  Finalizer& finalizer() { return *finalizer_; }
  MonitorTable& monitors() { return *monitors_; }
  WaitableTable& waitables() { return *waitables_; }

 private:
  void stop_threads() override;
  void resume_threads() override;
  void visit_roots(gc::RootVisitor& visitor) override;
  void barrier_changed(const gc::Barrier& barrier) override;
  void collection_became_due() override;
  void annexes_were_traced() override;
  void finalizers_became_ready() override;

  World& world_;
  gc::Heap heap_;
  std::unique_ptr<Unloader> unloader_;
  InternedStrings interned_strings_;
  ProgramSettings settings_;
  std::unique_ptr<ExceptionSupport> exception_support_;
  std::unique_ptr<ClassInitializer> class_initializer_;
  std::unique_ptr<Finalizer> finalizer_;
  std::unique_ptr<MonitorTable> monitors_;
  std::unique_ptr<WaitableTable> waitables_;
};

}  // namespace hunch::vm
