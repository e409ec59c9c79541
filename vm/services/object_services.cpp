#include "vm/services/object_services.h"

#include "vm/execution/exception_support.h"
#include "vm/frames/frames.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/monitor.h"
#include "vm/managed_threads/waitable_table.h"
#include "vm/services/class_initialization.h"
#include "vm/services/finalizer.h"
#include "vm/services/major_notices.h"
#include "vm/threads/suspension.h"
#include "vm/threads/thread_details.h"
#include "vm/types/field.h"
#include "vm/types/type.h"
#include "vm/unloading/unloader.h"

namespace hunch::vm {
ObjectServices::ObjectServices(World& world, const gc::HeapOptions& options)
    : world_(world),
      heap_(*this, options),
      unloader_(std::make_unique<Unloader>(world)),
      interned_strings_(world),
      exception_support_(std::make_unique<ExceptionSupport>(world)),
      class_initializer_(std::make_unique<ClassInitializer>()),
      finalizer_(std::make_unique<Finalizer>(world)),
      major_notices_(std::make_unique<MajorNotices>(heap_)),
      monitors_(std::make_unique<MonitorTable>()),
      waitables_(std::make_unique<WaitableTable>()) {
  world.heap = &heap_;
  world.unloader = unloader_.get();
  world.interned_strings = &interned_strings_;
  world.settings = &settings_;
  world.exception_support = exception_support_.get();
  world.class_initializer = class_initializer_.get();
  world.finalizer = finalizer_.get();
  world.major_notices = major_notices_.get();
  world.monitors = monitors_.get();
  world.waitables = waitables_.get();
}

ObjectServices::~ObjectServices() {
  heap_.stop_background_work();
  finalizer_->stop();
}

void ObjectServices::start() {
  Field* empty = world_.core_type(CoreType::String)->find_field("Empty");
  *static_cast<Object**>(empty->static_address()) = interned_strings_.literal(u"", world_.default_context()).frozen;
  if (world_.containment != nullptr) exception_support_->stack_overflow_exception();
}

void ObjectServices::stop_threads() { world_.suspension->stop_others(); }

void ObjectServices::resume_threads() {
  world_.suspension->resume_others();
  unloader_->free_dead();
}

void ObjectServices::visit_roots(gc::RootVisitor& visitor) {
  world_.default_context().visit_roots(visitor);
  unloader_->visit_roots(visitor);
  world_.suspension->for_each_thread([&](Thread& thread) { visit_thread_roots(thread, visitor); });
}

void ObjectServices::barrier_changed(const gc::Barrier& barrier) {
  world_.suspension->for_each_thread([&](Thread& thread) { thread.barrier.set_watching(barrier.is_watching()); });
}

void ObjectServices::collection_became_due() {
  finalizer_->post([this] {
    const ManagedScope managed;
    heap_.collect_if_due();
  });
}

void ObjectServices::annexes_were_traced() {
  unloader_->bury_unreached();
  interned_strings_.free_unreached();
}

void ObjectServices::finalizers_became_ready() { finalizer_->wake(); }

}  // namespace hunch::vm
