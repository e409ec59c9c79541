#pragma once

#include <memory>

#include "gc/heap.h"
#include "vm/objects/string_literals.h"
#include "vm/program_settings.h"

namespace hunch::vm {

class ClassInitializer;
class ExceptionSupport;
class Finalizer;
class MajorNotices;
class MonitorTable;
class Unloader;
class WaitableTable;
class World;

// A world's heap and the state that goes with its objects. To the collector, this is the VM.
class ObjectServices final : gc::Mutator {
 public:
  // Points `world` at the parts.
  ObjectServices(World& world, const gc::HeapOptions& options);
  ~ObjectServices() override;

  // Sets String.Empty. Call once, when CoreLib is loaded and before any managed code runs. Any mode.
  void start();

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
  std::unique_ptr<MajorNotices> major_notices_;
  std::unique_ptr<MonitorTable> monitors_;
  std::unique_ptr<WaitableTable> waitables_;
};

}  // namespace hunch::vm
