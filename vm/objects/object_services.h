#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "gc/heap.h"
#include "vm/objects/string_literals.h"

namespace hunch::vm {

class ClassInitializer;
class Finalizer;
class ManagedThreads;
class MonitorTable;
class WaitableTable;
class World;
struct CoreBindings;

// A world's heap and the state that goes with its objects. To the collector, this is the VM.
class ObjectServices final : gc::Mutator {
 public:
  // Touches nothing else of `world`.
  ObjectServices(World& world, const gc::HeapOptions& options);
  ~ObjectServices() override;

  // Sets String.Empty. Call once, when CoreLib is loaded and before any managed code runs. Any mode.
  void start();

  // Makes roots of the references in a block of static fields, for the world's life. Any thread, in any mode.
  void add_static_roots(void* fields, gc::ReferenceMap references);

  gc::Heap& heap() { return heap_; }
  InternedStrings& interned_strings() { return interned_strings_; }
  CoreBindings& bindings() { return *bindings_; }
  ClassInitializer& class_initializer() { return *class_initializer_; }
  Finalizer& finalizer() { return *finalizer_; }
  ManagedThreads& managed_threads() { return *managed_threads_; }
  MonitorTable& monitors() { return *monitors_; }
  WaitableTable& waitables() { return *waitables_; }

 private:
  void stop_threads() override;
  void resume_threads() override;
  void visit_roots(gc::RootVisitor& visitor) override;
  void finalizers_became_ready() override;

  World& world_;
  gc::Heap heap_;
  InternedStrings interned_strings_;
  std::mutex static_roots_mutex_;
  std::vector<void*> static_roots_;
  std::unique_ptr<CoreBindings> bindings_;
  std::unique_ptr<ClassInitializer> class_initializer_;
  std::unique_ptr<Finalizer> finalizer_;
  std::unique_ptr<ManagedThreads> managed_threads_;
  std::unique_ptr<MonitorTable> monitors_;
  std::unique_ptr<WaitableTable> waitables_;
};

}  // namespace hunch::vm
